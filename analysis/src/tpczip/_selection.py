"""A selection of sectors and time bins."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._error import errors_at
from ._format import TIME_LIMIT, UNITS, Array
from ._geometry import SECTORS, sector_list

_BINS = TIME_LIMIT // UNITS["time"]


class Selection:
    def __init__(self, sectors: int | Iterable[int] | None, time_from: float, time_to: float) -> None:
        self._sectors = None if sectors is None else sector_list(sectors)
        with errors_at("time_from"):
            self._from = max(float(time_from), 0.0)
        with errors_at("time_to"):
            self._to = min(float(time_to), _BINS)
        if not self._from < self._to:
            self._sectors, self._from, self._to = [], 0, _BINS

    @property
    def takes_all(self) -> bool:
        return self._sectors is None and self._from == 0 and self._to == _BINS

    def in_whole_bins(self) -> dict[str, Any]:
        """As the library takes it, and so perhaps a little wider."""
        times = {"timeFrom": math.floor(self._from), "timeCut": math.ceil(self._to)}
        return times if self._sectors is None else times | {"sectors": self._sectors}

    def holds(self, sector: Array, time: Array) -> Array:
        """For each cluster, with its time as it is stored."""
        wanted = np.isin(np.arange(SECTORS), range(SECTORS) if self._sectors is None else self._sectors)
        first, end = (math.ceil(bins * UNITS["time"]) for bins in (self._from, self._to))
        return np.asarray(wanted[sector] & (time >= first) & (time < end))
