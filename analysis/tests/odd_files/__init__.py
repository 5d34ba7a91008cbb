"""Odd cluster files that tests/io lacks, since they are made more easily with h5py. Each has its outcome."""

from . import forms, links, storage, virtual
from .sample import CASES, CLEAN, Sample

__all__ = ["CASES", "CLEAN", "Sample", "forms", "links", "storage", "virtual"]
