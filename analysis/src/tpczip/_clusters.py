"""Clusters in memory, and their physical units."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ._error import Error
from ._format import UNITS, Array
from ._geometry import DRIFT_SPEED, HALF_LENGTH, PAD_COUNT, PAD_WIDTH, ROW_X, SECTORS

if TYPE_CHECKING:
    import pandas


class Clusters:
    """Arrays of equal length by name, with the values as stored. `len` counts the clusters.

    The names are sector, row, time, pad, sigmaTime, sigmaPad, qMax, qTot, flags and attached.
    """

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = dict(columns)

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self["time"])

    def __repr__(self) -> str:
        return f"<tpczip.Clusters: {len(self)} clusters>"

    def keys(self) -> list[str]:
        return list(self._columns)

    def physical(self) -> dict[str, Array]:
        """All columns, with time and sigmaTime in time bins, and pad and sigmaPad in pads."""
        return {name: values / UNITS[name] if name in UNITS else values for name, values in self._columns.items()}

    def xyz(self, collision_time: ArrayLike = 0.0, drift_speed: float = DRIFT_SPEED) -> tuple[Array, Array, Array]:
        """Global x, y and z in cm.

        `collision_time` is in time bins, one for all or one for each cluster; `drift_speed` is in cm a time bin.
        """
        sector, row = self["sector"], self["row"]
        side = np.where(sector < SECTORS // 2, 1.0, -1.0)
        outward = ROW_X[row]
        along = side * (self["pad"] / UNITS["pad"] - (PAD_COUNT[row] - 1) / 2) * PAD_WIDTH[row]
        angles = np.radians((np.arange(SECTORS) + 0.5) * 20)
        cos, sin = np.cos(angles)[sector], np.sin(angles)[sector]
        drift = (self["time"] / UNITS["time"] - np.asarray(collision_time)) * drift_speed
        return outward * cos - along * sin, outward * sin + along * cos, side * (HALF_LENGTH - drift)

    def to_pandas(self, collision_time: ArrayLike = 0.0, drift_speed: float = DRIFT_SPEED) -> "pandas.DataFrame":
        """A table of `physical` and `xyz`."""
        try:
            import pandas
        except ImportError as error:
            raise Error("to_pandas needs pandas: pip install pandas") from error
        x, y, z = self.xyz(collision_time, drift_speed)
        return pandas.DataFrame({**self.physical(), "x": x, "y": y, "z": z})
