"""Types, shapes, names and attributes."""

import h5py
import numpy as np

from .sample import CLEAN, COUNTS, PAD, TRACKS, N, case, odd, with_value


def column(name, column_name, values, refusal=None):
    case(name, lambda s: s.put(column_name, values), refusal)


def attribute(name, key, value, refusal=None):
    case(name, lambda s: (s.frame if key in s.frame.attrs else s.file).attrs.create(key, value), refusal)


case("latest-format", lambda s: None, libver="latest")
case("user-block", lambda s: None, userblock_size=512)
column("time-too-large", "time", with_value(CLEAN["time"], 1 << 24, "u4"), "time.*16777216")
column("hit-too-large", "hits/cluster", [9, 7, 5, 40, N], f"hits/cluster.*{N}")
column("owner-too-large", "attachment", with_value(np.zeros(N), 0x40000002, "u4"), "attachment.*owner")
column("hits-do-not-add-up", "tracks/nHits", [3, 3], "nHits.*6")
column("record-column", "pad", PAD.astype([("pad", "u2")]), "pad.*not plain numbers")
column("null-among-full", "pad", h5py.Empty("u2"), f"pad.*0 entries, expected {N}")
column("exact-spelling-wins", "PAD", PAD[::-1])
case("counts-and-row-alone", lambda s: (s.remove("sector"), s.put("nClusters", COUNTS)), "sector.*missing")
case("bare-tracks-and-hits", lambda s: s.remove(*TRACKS))
case("column-name-not-utf8", lambda s: s.clusters.create_dataset(b"\xe9", data=[1]))


@odd()
def scalars(s):
    s.remove(*TRACKS)
    s.expected = {"tf0": {name: values[:1] for name, values in CLEAN.items()}}
    for name, values in CLEAN.items():
        s.put(name, values[0])


def empty_frame(s, put):
    s.expected = {"tf0": {name: values[:0] for name, values in CLEAN.items()}}
    for name in (*CLEAN, *TRACKS):
        put(s, name)


def matlab_empty(s, name):
    s.put(name, [0, 1], dtype="u8").attrs.update(MATLAB_empty=np.uint8(1), MATLAB_class=np.bytes_("double"))


case("null-dataspaces", lambda s: empty_frame(s, lambda s, name: s.put(name, h5py.Empty("f4"))))
case("empty-0x0", lambda s: empty_frame(s, lambda s, name: s.put(name, np.zeros((0, 0)))))
case("matlab-empty-frame", lambda s: empty_frame(s, matlab_empty))
case("matlab-empty-tracks", lambda s: [matlab_empty(s, name) for name in TRACKS])
case("matlab-empty-among-full", lambda s: matlab_empty(s, "pad"), f"pad.*0 entries, expected {N}")
case("matlab-not-empty", lambda s: s.clusters["pad"].attrs.create("MATLAB_empty", np.uint8(0)))

attribute("format-of-variable-length-with-spaces", "format", "tpczip.clusters  ")
attribute("format-a-number", "format", 1, "format.*not a string")
attribute("version-too-new-as-a-string", "version", "2.0", "version.*too new")
attribute("version-zero", "version", 0, "version: 0")
attribute("version-beside-VERSION", "VERSION", "7.5")
attribute("field-a-long-double", "solenoidBz", np.longdouble(-5))
attribute("field-too-large", "solenoidBz", 1e300, "solenoidBz.*too large")
attribute("field-null", "solenoidBz", h5py.Empty("f4"), "solenoidBz.*0 values")
attribute("last-bin-a-string", "maxTimeBin", "+2000")
attribute("last-bin-with-an-underscore", "maxTimeBin", "2_000", "maxTimeBin.*not a number")
attribute("own-attribute-not-utf8", b"caf\xe9", np.bytes_(b"\xff"))


@odd()
def pytables_root(s):
    s.file.attrs.clear()
    s.file.attrs.update(CLASS=np.bytes_("GROUP"), VERSION=np.bytes_("1.0"), TITLE=h5py.Empty("S1"))


@odd("maxTimeBin.*ambiguous")
def ambiguous_attribute(s):
    s.frame.attrs.update(maxtimebin=s.frame.attrs.pop("maxTimeBin"), MAXTIMEBIN=1)


@odd()
def frame_name_not_utf8(s):
    s.file.copy(s.frame, b"frames/caf\xe9")
    s.expected = {"caf\udce9": CLEAN, "tf0": CLEAN}


@odd()
def no_frames(s):
    del s.file["frames"]
    s.expected = {}
