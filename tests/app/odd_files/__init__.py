"""Cluster files as people write them, good and bad, each with its outcome. The package's tests read them too."""

from . import attributes, forms, links, storage, virtual
from .sample import CASES, CLEAN, Sample, make_sample, records

__all__ = ["CASES", "CLEAN", "Sample", "attributes", "forms", "links", "make_sample", "records", "storage", "virtual"]
