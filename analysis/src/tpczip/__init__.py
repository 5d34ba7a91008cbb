"""Read, write and plot tpczip's files of ALICE TPC clusters. The plots are in `tpczip.plots`."""

from ._clusters import Clusters
from ._error import Error
from ._files.reader import File, Frame, open
from ._files.writer import write_clusters
from ._measures.loss import Loss, measure_loss

__version__ = "1.0.0"
__all__ = ["Clusters", "Error", "File", "Frame", "Loss", "measure_loss", "open", "write_clusters"]
