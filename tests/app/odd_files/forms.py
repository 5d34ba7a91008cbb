"""The types, shapes, values and names of columns."""

import h5py
import numpy as np
from h5py import h5t, h5z

from .sample import CLEAN, COUNTS, PAD, TRACKS, N, case, odd, with_value

PACKED = {"compression": "gzip", "shuffle": True}


def column(name, column_name, values, refusal=None, **options):
    case(name, lambda s: s.put(column_name, values, **options), refusal)


def all_of_type(s, dtype, **options):
    """Each column that the type can hold."""
    for name, values in (CLEAN | TRACKS | {"nClusters": COUNTS}).items():
        if np.array_equal(values.astype(dtype), values):
            s.put(name, values, dtype=dtype, **options)


case("clean", lambda s: None)
case("latest-format", lambda s: None, libver="latest")
case("user-block", lambda s: None, userblock_size=512)

for dtype in ("i1", "u1", "g", *(order + kind + size for order in "<>" for kind in "iuf" for size in "248")):
    label = dtype.replace("<", "little-").replace(">", "big-")
    case(f"type-{label}", lambda s, dtype=dtype: all_of_type(s, dtype))
    case(f"type-{label}-deflated", lambda s, dtype=dtype: all_of_type(s, dtype, **PACKED))
column("type-bool", "tracks/ok", [True, True])
column("type-enum", "flags", CLEAN["flags"].astype(h5py.enum_dtype({"one": 1, "three": 3}, "u1")))
case("type-bit-field", lambda s: s.put_typed("flags", h5t.STD_B8LE, lambda p: (p.set_chunk((99,)), p.set_deflate())))
column("qPt-is-rounded", "tracks/qPt", [3.1, -0.9])
column("text-column", "pad", PAD.astype("S5"), "pad: holds text")
column("record-column", "pad", PAD.astype([("pad", "u2")]), "pad.*not plain numbers")


@odd()
def integers_of_odd_width(s):
    three_bytes, twelve_bits = h5t.STD_U32BE.copy(), h5t.STD_U16LE.copy()
    three_bytes.set_size(3)
    twelve_bits.set_precision(12)
    twelve_bits.set_offset(2)
    s.put_typed("time", three_bytes)
    s.put_typed("pad", twelve_bits, lambda p: (p.set_chunk((99,)), p.set_filter(h5z.FILTER_NBIT)))


column("fraction", "pad", with_value(PAD, 12.5, "f8"), r"pad: entry 300: 12\.5 .*fraction", chunks=(128,), **PACKED)
column("nan", "pad", with_value(PAD, np.nan, "f4"), "pad: entry 300: nan is not a whole number")
column("negative", "pad", with_value(PAD, -1, "i2"), "pad: entry 300: -1 is negative.*65535")
column("too-large", "pad", with_value(PAD, 65536, "i8"), "pad: entry 300: 65536 is too large.*65535")
column("float-too-large", "time", with_value(PAD, 2**32, "f4"), "time.*4294967296 is too large")
column("qPt-too-large", "tracks/qPt", [1, 1e300], "qPt: entry 1.*too large", **PACKED)
column("looper-fraction", "tracks/looper", [0, 0.5], "looper.*not a whole number")
column("time-too-large", "time", with_value(CLEAN["time"], 1 << 24, "u4"), "time.*16777216")
column("sector-too-large", "sector", with_value(CLEAN["sector"], 36, "u1"), "sector: entry 300: 36")
column("row-too-large", "row", with_value(CLEAN["row"], 152, "u1"), "row: entry 300: 152")
column("hit-too-large", "hits/cluster", [9, 7, 5, 40, N], f"hits/cluster.*{N}")
column("owner-too-large", "attachment", with_value(np.zeros(N), 0x40000002, "u4"), "attachment.*owner")
column("hits-do-not-add-up", "tracks/nHits", [3, 3], "nHits.*6")

for name, shape in {"column": (N, 1), "row": (1, N)}.items():
    column(f"shape-{name}", "pad", PAD.reshape(shape))
    for tall, wide in ((64, 1), (1, 640), (64, 64)):
        tiles = {"chunks": (tall, wide), "maxshape": (None, None), **PACKED}
        column(f"shape-{name}-in-chunks-of-{tall}x{wide}", "pad", PAD.reshape(shape), **tiles)
column("shape-with-two-idle-axes", "pad", PAD.reshape(1, N, 1))
column("shape-table", "pad", PAD.reshape(2, -1), "pad.*shape 2 x 300")
column("null-among-full", "pad", h5py.Empty("u2"), f"pad.*0 entries, expected {N}")
for name, length in {"qTot": N, "attachment": N, "tracks/ok": 2, "hits/state": 5}.items():
    column(f"short-{name.replace('/', '-')}", name, [1], f"{name}: has 1 entries, expected {length}")


def counts_alone(s, counts, **options):
    s.remove("sector", "row")
    s.put("nClusters", counts, **options)


case("counts-alone", lambda s: counts_alone(s, COUNTS))
case("counts-flat", lambda s: counts_alone(s, COUNTS.ravel()))
case("counts-with-an-idle-axis", lambda s: counts_alone(s, COUNTS[None]))
case("counts-in-tiles", lambda s: counts_alone(s, COUNTS.astype("i8"), chunks=(5, 50), **PACKED))
case("counts-in-bands", lambda s: counts_alone(s, COUNTS, chunks=(5, 152), **PACKED))
case("counts-transposed", lambda s: counts_alone(s, COUNTS.T), "nClusters.*transposed")
case("counts-too-few", lambda s: counts_alone(s, [N]), "nClusters.*36 x 152")
case("counts-do-not-add-up", lambda s: counts_alone(s, 2 * COUNTS), f"nClusters.*add up to {2 * N}")
column("counts-disagree", "nClusters", COUNTS[::-1], "nClusters: disagrees.*sector 0, row")


def reversed_order(name, changes, refusal=None):
    columns = {key: values[::-1] for key, values in CLEAN.items()} | {"hits/cluster": N - 1 - TRACKS["hits/cluster"]}
    case(name, lambda s: [s.put(key, values) for key, values in (columns | changes).items()], refusal)


reversed_order("any-order", {})
reversed_order("any-order-beside-counts", {"nClusters": COUNTS})
reversed_order("any-order-hit-too-large", {"hits/cluster": [1, 2, 3, 4, N]}, f"hits/cluster.*{N}")
# An error names the entry as the file has it.
for name, value in {"time": 2**24, "attachment": 2**26 - 1}.items():
    changes = {name: with_value(np.zeros(N), value, "u4")}
    reversed_order(f"any-order-bad-{name}", changes, f"clusters/{name}: entry 300.*{value}")

for name in ("time", "flags", "row", *TRACKS, "./clusters", "./tracks", "./hits"):
    shown = name.removeprefix("./")
    case(f"no-{shown.replace('/', '-')}", lambda s, name=name: s.remove(name), f"tf0: .*{shown}: .*missing")
case("no-places", lambda s: s.remove("sector", "row"), "nClusters.*missing")
case("counts-and-row-alone", lambda s: (s.remove("sector"), s.put("nClusters", COUNTS)), "sector.*missing")
case("no-group-of-frames", lambda s: s.file.move("frames", "events"), "frames: the group is missing")
case("group-for-a-column", lambda s: (s.remove("pad"), s.clusters.create_group("pad")), "pad: is not a dataset")
column("column-for-a-group", "./hits", [1], "hits: is not a group")


def without_tracks(s, clusters=N):
    s.remove(*TRACKS)
    s.keeps_tracks = False
    s.expected = {"tf0": {name: values[:clusters] for name, values in CLEAN.items()}}


def empty_frame(s, put):
    without_tracks(s, 0)
    for name in (*CLEAN, *TRACKS):
        put(s, name)


def matlab_empty(s, name):
    s.put(name, [0, 1], dtype="u8").attrs.update(MATLAB_empty=np.uint8(1), MATLAB_class=np.bytes_("double"))


case("bare-tracks-and-hits", without_tracks)
case("no-tracks-or-hits", lambda s: (without_tracks(s), s.remove("./tracks", "./hits")))
case("scalars", lambda s: (without_tracks(s, 1), [s.put(name, values[0]) for name, values in CLEAN.items()]))
case("null-dataspaces", lambda s: empty_frame(s, lambda s, name: s.put(name, h5py.Empty("f4"))))
case("empty-0x0", lambda s: empty_frame(s, lambda s, name: s.put(name, np.zeros((0, 0)))))
case("matlab-empty-frame", lambda s: empty_frame(s, matlab_empty))
case("matlab-empty-tracks", lambda s: (without_tracks(s), [matlab_empty(s, name) for name in TRACKS]))
case("matlab-empty-among-full", lambda s: matlab_empty(s, "pad"), f"pad.*0 entries, expected {N}")
case("matlab-not-empty", lambda s: s.clusters["pad"].attrs.create("MATLAB_empty", np.uint8(0)))

column("exact-spelling-wins", "PAD", PAD[::-1])
case("ambiguous-column", lambda s: (s.clusters.move("pad", "Pad"), s.put("PAD", PAD)), "pad: is ambiguous")
case("ambiguous-optional-column", lambda s: [s.put(f"tracks/{n}", [1, 1]) for n in ("OK", "Ok")], "ok: is ambiguous")
case("column-name-not-utf8", lambda s: s.clusters.create_dataset(b"\xe9", data=[1]))
column("dataset-among-frames", "/frames/index", [1])


@odd()
def other_letter_case(s):
    s.file.attrs["Format"] = s.file.attrs.pop("format")
    s.frame.attrs["SOLENOIDBZ"] = s.frame.attrs.pop("solenoidBz")
    s.clusters.move("qTot", "QTOT")
    s.frame.move("clusters", "Clusters")
    s.frame.move("hits", "HITS")
    s.file.move("frames", "FRAMES")


@odd()
def frame_name_not_utf8(s):
    s.file.copy(s.frame, b"frames/caf\xe9")
    s.expected["caf\udce9"] = CLEAN


@odd()
def no_frames(s):
    del s.file["frames"]
    s.expected = {}
