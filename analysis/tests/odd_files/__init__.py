"""Odd cluster files, each with the outcome that the executable and the package must both give."""

from . import forms, links, storage, virtual
from .sample import CASES, CLEAN, Sample

__all__ = ["CASES", "CLEAN", "Sample", "forms", "links", "storage", "virtual"]
