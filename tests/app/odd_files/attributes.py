"""The attributes of the root and of a frame."""

import h5py
import numpy as np

from .sample import case, odd


def attribute(name, key, value, refusal=None):
    case(name, lambda s: (s.frame if key in s.frame.attrs else s.file).attrs.create(key, value), refusal)


attribute("format-in-an-array", "format", ["tpczip.clusters"])
attribute("format-in-capitals", "format", "TPCZIP.Clusters")
attribute("format-with-spaces", "format", np.bytes_("tpczip.clusters     "))
attribute("format-of-variable-length-with-spaces", "format", "tpczip.clusters  ")
attribute("format-of-others", "format", "nexus", "format.*nexus")
attribute("format-a-number", "format", 1, "format.*not a string")
attribute("version-a-string", "version", "1")
attribute("version-a-float", "version", [[1.0]])
attribute("version-too-new", "version", 2, "version: 2 is too new")
attribute("version-too-new-as-a-string", "version", "2.0", "version.*too new")
attribute("version-zero", "version", 0, "version: 0")
attribute("version-a-word", "version", "one", "version.*not a number")
attribute("version-beside-VERSION", "VERSION", "7.5")
attribute("field-a-string", "solenoidBz", np.bytes_(" -5.0e0 "))
attribute("field-an-integer", "solenoidBz", np.array([-5], ">i2"))
attribute("field-is-rounded", "solenoidBz", -5.00000001)
attribute("field-a-long-double", "solenoidBz", np.longdouble(-5))
attribute("field-nan", "solenoidBz", np.nan, "solenoidBz.*finite")
attribute("field-too-large", "solenoidBz", 1e300, "solenoidBz.*too large")
attribute("field-twice", "solenoidBz", [5, 5], "solenoidBz: has 2 values")
attribute("field-null", "solenoidBz", h5py.Empty("f4"), "solenoidBz.*0 values")
attribute("field-with-a-unit", "solenoidBz", "5 kG", "solenoidBz.*not a number")
attribute("last-bin-a-float", "maxTimeBin", 2000.0)
attribute("last-bin-a-string", "maxTimeBin", "+2000")
attribute("last-bin-with-an-underscore", "maxTimeBin", "2_000", "maxTimeBin.*not a number")
attribute("last-bin-a-fraction", "maxTimeBin", 0.5, "maxTimeBin.*fraction")
attribute("last-bin-too-large", "maxTimeBin", 1 << 31, "maxTimeBin: 2147483648 is too large")
attribute("own-attribute-not-utf8", b"caf\xe9", np.bytes_(b"\xff"))
for key in ("solenoidBz", "maxTimeBin"):
    case(f"no-{key}", lambda s, key=key: s.frame.attrs.pop(key), f"{key}: the attribute is missing")
case("no-format-or-version", lambda s: s.file.attrs.clear())


@odd()
def pytables_root(s):
    s.file.attrs.clear()
    s.file.attrs.update(CLASS=np.bytes_("GROUP"), VERSION=np.bytes_("1.0"), TITLE=h5py.Empty("S1"))


@odd("maxTimeBin.*ambiguous")
def ambiguous_attribute(s):
    s.frame.attrs.update(maxtimebin=s.frame.attrs.pop("maxTimeBin"), MAXTIMEBIN=1)
