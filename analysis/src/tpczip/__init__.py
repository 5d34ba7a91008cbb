"""Compress, read and plot ALICE TPC clusters. The plots are in `tpczip.plots`."""

from ._clusters import Clusters
from ._error import Error
from ._file import File, open
from ._frame import Frame
from ._iterate import Chunk, iterate
from ._jobs import compress, decompress, estimate, export, run, skim, verify
from ._measures.loss import Loss, measure_loss
from ._tracks import Tracks
from ._writing import write_clusters

__version__ = "2.0.0"
__all__ = [
    "Chunk",
    "Clusters",
    "Error",
    "File",
    "Frame",
    "Loss",
    "Tracks",
    "compress",
    "decompress",
    "estimate",
    "export",
    "iterate",
    "measure_loss",
    "open",
    "run",
    "skim",
    "verify",
    "write_clusters",
]
