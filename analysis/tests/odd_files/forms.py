"""Types, shapes, names and attributes."""

import h5py
import numpy as np
from h5py import h5d, h5s, h5t

from .sample import CLEAN, COUNTS, PAD, TRACKS, N, case, odd, with_value

NO_CLUSTERS = {name: values[:0] for name, values in CLEAN.items()}


def column(name, column_name, values, refusal=None):
    case(name, lambda s: s.put(column_name, values), refusal)


def attribute(name, key, value, refusal=None):
    case(name, lambda s: (s.frame if key in s.frame.attrs else s.file).attrs.create(key, value), refusal)


def of_type(s, name, kind, values):
    s.remove(name)
    dataset = h5d.create(s.clusters.id, name.encode(), kind, h5s.create_simple((N,)))
    dataset.write(h5s.ALL, h5s.ALL, values, kind if kind.get_class() == h5t.BITFIELD else None)


case("clean", lambda s: None)
case("latest-format", lambda s: None, libver="latest")
case("user-block", lambda s: None, userblock_size=512)

for dtype in ("i2", ">u2", ">i8", "u8", "f4", ">f8", "g"):
    column(f"type-{dtype}", "pad", PAD.astype(dtype))
column("type-half-float", "sigmaTime", CLEAN["sigmaTime"].astype("f2"))
column("type-bool", "tracks/ok", [True, True])
column("type-enum", "flags", CLEAN["flags"].astype(h5py.enum_dtype({"one": 1, "three": 3}, "u1")))
column("qPt-is-rounded", "tracks/qPt", [0.1, 0.7])
case("type-bit-field", lambda s: of_type(s, "flags", h5t.STD_B8LE, CLEAN["flags"]))


@odd()
def type_of_three_bytes(s):
    kind = h5t.STD_U32LE.copy()
    kind.set_precision(24)
    kind.set_size(3)
    of_type(s, "time", kind, CLEAN["time"])


column("fraction", "pad", with_value(PAD, 12.5, "f8"), r"pad.*12\.5 is not a whole number")
column("nan", "pad", with_value(PAD, np.nan, "f4"), "pad.*nan is not a whole number")
column("negative", "pad", with_value(PAD, -1, "i4"), "pad.*-1 .*65535")
column("too-large", "pad", with_value(PAD, 65536, "u4"), "pad.*65536 .*65535")
column("qPt-too-large", "tracks/qPt", [1e300, 1], "qPt.*too large")
column("time-too-large", "time", with_value(CLEAN["time"], 1 << 24, "u4"), "time.*16777216")
column("sector-too-large", "sector", with_value(CLEAN["sector"], 36, "u1"), "sector.*36")
column("row-too-large", "row", with_value(CLEAN["row"], 152, "u1"), "row.*152")
column("hit-too-large", "hits/cluster", [9, 7, 5, 40, N], f"hits/cluster.*{N}")
column("owner-too-large", "attachment", with_value(np.zeros(N), 0x40000002, "u4"), "attachment.*owner")
column("looper-fraction", "tracks/looper", [0, 0.5], "looper.*not a whole number")
column("text-column", "pad", PAD.astype("S5"), "pad.*text, not numbers")
column("record-column", "pad", PAD.astype([("pad", "u2")]), "pad.*not plain numbers")

for shape in ((N, 1), (1, N), (1, N, 1)):
    column(f"shape-{'x'.join(map(str, shape))}", "pad", PAD.reshape(shape))
column("shape-table", "pad", PAD.reshape(2, -1), "pad.*shape")
column("one-short", "pad", PAD[1:], f"pad.*{N - 1} entries, expected {N}")
column("attachment-short", "attachment", np.zeros(5), f"attachment.*5 entries, expected {N}")
column("looper-short", "tracks/looper", [0], "looper.*1 entries, expected 2")
column("null-among-full", "pad", h5py.Empty("u2"), f"pad.*0 entries, expected {N}")
column("hits-do-not-add-up", "tracks/nHits", [3, 3], "nHits.*6")


def counts_alone(s, counts):
    s.remove("sector", "row")
    s.put("nClusters", counts)


case("counts-alone", lambda s: counts_alone(s, COUNTS))
case("counts-flat", lambda s: counts_alone(s, COUNTS.ravel()))
case("counts-with-an-idle-axis", lambda s: counts_alone(s, COUNTS[None]))
case("counts-transposed", lambda s: counts_alone(s, COUNTS.T), "nClusters.*shape")
case("counts-do-not-add-up", lambda s: counts_alone(s, 2 * COUNTS), f"nClusters.*up to {2 * N}")
column("counts-and-places", "nClusters", COUNTS)
column("counts-disagree", "nClusters", COUNTS[::-1], "nClusters.*disagrees")
case("counts-and-row-alone", lambda s: (s.remove("sector"), s.put("nClusters", COUNTS)), "sector.*missing")
case("no-places", lambda s: s.remove("sector", "row"), "nClusters.*missing")
for name in ("time", "flags", "row", *TRACKS):
    case(f"no-{name.replace('/', '-')}", lambda s, name=name: s.remove(name), f"{name}.*missing")
case("no-tracks-or-hits", lambda s: s.remove("./tracks", "./hits"))
case("bare-tracks-and-hits", lambda s: s.remove(*TRACKS))
case("hits-alone", lambda s: s.remove("./tracks"), "tracks.*missing")
case("group-for-a-column", lambda s: (s.remove("pad"), s.clusters.create_group("pad")), "pad.*not a dataset")


@odd()
def any_order(s):
    for name, values in CLEAN.items():
        s.put(name, values[::-1])


@odd()
def scalars(s):
    s.remove(*TRACKS)
    s.expected = {"tf0": {name: values[:1] for name, values in CLEAN.items()}}
    for name, values in CLEAN.items():
        s.put(name, values[0])


def empty_frame(s, put):
    s.expected = {"tf0": NO_CLUSTERS}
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

attribute("format-of-variable-length", "format", "tpczip.clusters")
attribute("format-in-an-array", "format", [b"tpczip.clusters"])
attribute("format-in-capitals", "format", "TPCZIP.Clusters")
attribute("format-with-spaces", "format", np.bytes_("tpczip.clusters     "))
attribute("format-of-variable-length-with-spaces", "format", "tpczip.clusters  ")
attribute("format-of-others", "format", "other", "format.*other")
attribute("format-a-number", "format", 1, "format.*not a string")
attribute("version-a-string", "version", "1")
attribute("version-a-float", "version", [[1.0]])
attribute("version-too-new", "version", 2, "version.*too new")
attribute("version-too-new-as-a-string", "version", "2.0", "version.*too new")
attribute("version-zero", "version", 0, "version: 0")
attribute("version-a-word", "version", "one", "version.*not a number")
attribute("version-beside-VERSION", "VERSION", "7.5")
attribute("field-a-string", "solenoidBz", np.bytes_(" -5.0e0 "))
attribute("field-an-integer", "solenoidBz", [-5])
attribute("field-a-long-double", "solenoidBz", np.longdouble(-5))
attribute("field-nan", "solenoidBz", np.nan, "solenoidBz.*finite")
attribute("field-too-large", "solenoidBz", 1e300, "solenoidBz.*too large")
attribute("field-twice", "solenoidBz", [5, 5], "solenoidBz.*2 values")
attribute("field-null", "solenoidBz", h5py.Empty("f4"), "solenoidBz.*0 values")
attribute("field-with-a-unit", "solenoidBz", "5 kG", "solenoidBz.*not a number")
attribute("last-bin-a-string", "maxTimeBin", "+2000")
attribute("last-bin-with-an-underscore", "maxTimeBin", "2_000", "maxTimeBin.*not a number")
attribute("last-bin-a-fraction", "maxTimeBin", 0.5, "maxTimeBin.*not a whole number")
attribute("last-bin-too-large", "maxTimeBin", 1 << 31, "maxTimeBin.*2147483648")
attribute("own-null-attribute", "TITLE", h5py.Empty("S1"))
attribute("own-bool-attribute", "calibrated", True)
attribute("own-attribute-not-utf8", b"caf\xe9", np.bytes_(b"\xff"))
case("no-field", lambda s: s.frame.attrs.pop("solenoidBz"), "solenoidBz.*missing")
case("no-format-or-version", lambda s: s.file.attrs.clear())


@odd()
def pytables_root(s):
    s.file.attrs.clear()
    s.file.attrs.update(CLASS=np.bytes_("GROUP"), VERSION=np.bytes_("1.0"), TITLE=h5py.Empty("S1"))


@odd()
def other_letter_case(s):
    s.frame.attrs["SOLENOIDBZ"] = s.frame.attrs.pop("solenoidBz")
    s.clusters.move("qTot", "QTOT")
    s.frame.move("clusters", "Clusters")
    s.file.move("frames", "FRAMES")


column("exact-spelling-wins", "PAD", PAD[::-1])
case("ambiguous-column", lambda s: (s.clusters.move("pad", "Pad"), s.put("PAD", PAD)), "pad.*ambiguous")
case("ambiguous-optional-column", lambda s: [s.put(f"tracks/{n}", [1, 1]) for n in ("OK", "Ok")], "ok.*ambiguous")
case("column-name-not-utf8", lambda s: s.clusters.create_dataset(b"\xe9", data=[1]))
case("dataset-among-frames", lambda s: s.file.create_dataset("frames/index", data=[1]))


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


case("other-hdf5-file", lambda s: s.file.move("frames", "events"), "frames")
