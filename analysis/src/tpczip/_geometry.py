"""The pad rows of ALICE's TPC. Lengths are in cm."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._error import Error

SECTORS = 36
ROWS = 152
HALF_LENGTH = 250.0
DRIFT_SPEED = 0.516
"""A usual one, in cm a time bin."""

STACKS = ((85.225, 0.75, 63), (135.2, 1.0, 34), (171.4, 1.2, 30), (209.65, 1.5, 25))
"""For each stack of rows: the first row's x, the rows' pitch, and their number."""

ROW_X = np.concatenate([first + pitch * np.arange(count) for first, pitch, count in STACKS])
PAD_WIDTH = np.repeat([0.416, 0.42, 0.436, 0.6, 0.608, 0.588, 0.604, 0.607], [17, 31, 15, 34, 16, 14, 13, 12])
PAD_COUNT = np.concatenate(
    [
        np.repeat(np.arange(66, 96, 2), [3, 3, 3, 3, 4, 4, 3, 3, 3, 3, 3, 3, 4, 3, 3]),
        np.repeat(np.arange(92, 102, 2), 3),
        np.repeat(np.arange(76, 108, 2), [4, 3, 4, 3, 4, 3, 3, 4, 3, 4, 3, 3, 2, 3, 3, 1]),
        np.repeat(np.arange(110, 140, 2), [2, 3, 3, 3, 5, 2, 2, 3, 2, 3, 2, 3, 2, 2, 2]),
    ]
)


def side_of(sector: NDArray[Any]) -> NDArray[Any]:
    """1 on the A side, and -1 on the C side."""
    return np.where(sector < SECTORS // 2, 1.0, -1.0)


def global_xy(sector: NDArray[Any], row: NDArray[Any], pad: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """`pad` is in pads."""
    outward = ROW_X[row]
    along = side_of(sector) * (pad - (PAD_COUNT[row] - 1) / 2) * PAD_WIDTH[row]
    angles = np.radians((np.arange(SECTORS) + 0.5) * 20)
    cos, sin = np.cos(angles)[sector], np.sin(angles)[sector]
    return outward * cos - along * sin, outward * sin + along * cos


def sector_list(sectors: int | Iterable[int]) -> list[int]:
    """One sector or several, checked, in order and without repeats."""
    chosen = set(sectors if isinstance(sectors, Iterable) else [sectors])
    if any(isinstance(sector, bool | np.bool_) for sector in chosen):
        raise Error("sectors: takes the sectors' numbers, and not a mask")
    if unknown := chosen - set(range(SECTORS)):
        raise Error(f"sectors: {unknown.pop()!r} is not a sector from 0 to {SECTORS - 1}")
    return sorted(map(int, chosen))
