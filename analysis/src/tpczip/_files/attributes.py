"""Attributes of any kind, as Python's own numbers and strings."""

import re
from collections.abc import Iterable
from typing import Any

import h5py
import numpy as np

from .._error import within
from .hdf5 import decoded, encoded, spelling

_NUMBER = re.compile(r"[ +]*(-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-?inf(inity)?|-?nan) *", re.IGNORECASE | re.ASCII)


def attribute_names(item: h5py.HLObject) -> list[str]:
    """In byte order."""
    names: list[bytes] = []
    h5py.h5a.iterate(item.id, names.append)
    return [decoded(name) for name in sorted(names)]


def _value(item: h5py.HLObject, name: str) -> Any:
    attribute = h5py.h5a.open(item.id, encoded(name))
    try:
        _ = attribute.dtype
    except (TypeError, ValueError):
        return "(of a type that NumPy lacks)"
    value = item.attrs[encoded(name)]
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    return decoded(value) if isinstance(value, bytes) else value


def attributes(item: h5py.HLObject | None, known: Iterable[str] = ()) -> dict[str, Any]:
    """All of them, with the `known` names in their proper case."""
    if item is None:
        return {}
    values = {}
    for name in attribute_names(item):
        with within(name):
            values[name] = _value(item, name)
    for name in known:
        with within(name):
            if (found := spelling(values, name)) is not None:
                values[name] = values.pop(found)
    return values


def _single(values: dict[str, Any], name: str) -> Any:
    if name not in values:
        raise ValueError(f"{name}: is missing")
    value = values[name]
    if isinstance(value, np.ndarray | h5py.Empty):
        raise ValueError(f"{name}: has {value.size or 0} values, expected one")
    return value


def text(values: dict[str, Any], name: str) -> str:
    """Fortran and MATLAB pad their strings with spaces."""
    if not isinstance(value := _single(values, name), str):
        raise ValueError(f"{name}: is not a string")
    return value.partition("\0")[0].rstrip(" ")


def texts(value: Any) -> tuple[str, ...]:
    """The strings that an attribute holds."""
    return tuple(
        decoded(v) if isinstance(v, bytes) else v for v in np.ravel(value).tolist() if isinstance(v, bytes | str)
    )


def number(values: dict[str, Any], name: str) -> int | float:
    value = _single(values, name)
    if isinstance(value, str) and (match := _NUMBER.fullmatch(text(values, name))):
        return float(match[1])
    if isinstance(value, int | float | np.floating):
        return int(value) if isinstance(value, int) else float(value)
    raise ValueError(f"{name}: {value!r} is not a number")


def whole_number(values: dict[str, Any], name: str, lowest: int = 0, highest: int = 2**64 - 1) -> int:
    value = number(values, name)
    if not lowest <= value <= highest or value != int(value):
        raise ValueError(f"{name}: {value} is not a whole number from {lowest} to {highest}")
    return int(value)
