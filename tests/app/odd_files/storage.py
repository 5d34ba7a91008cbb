"""Layouts, filters, locks and the bytes of the file."""

import ctypes
import struct
from itertools import cycle, product

import h5py
import numpy as np
from h5py import h5d, h5t

from .sample import CLEAN, FLAGS_FILL, PAD, WIDTH, N, case, odd

UNKNOWN_FILTER = 311
FILTERS = {
    "plain": {},
    "shuffle": {"shuffle": True},
    "fletcher32": {"fletcher32": True},
    "scale-offset": {"scaleoffset": 0},
    "gzip-alone": {"compression": 9},
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": {"compression": "lzf"},
    "lzf-after-shuffle": {"compression": "lzf", "shuffle": True},
    "lzf-after-scale-offset": {"compression": "lzf", "scaleoffset": 0},
    "gzip-after-scale-offset": {"compression": "gzip", "scaleoffset": 0},
}


def half_written(group, name, **options):
    dataset = group.create_dataset(name, (N,), "u1", chunks=(N // 4,), fillvalue=FLAGS_FILL, **options)
    dataset[: N // 2] = CLEAN["flags"][: N // 2]


def with_unknown_filter(group, name, dtype="u2", raw=b""):
    options = {"compression": UNKNOWN_FILTER, "allow_unknown_filter": True}
    group.create_dataset(name, (N,), dtype, chunks=(N,), **options).id.write_direct_chunk((0,), raw or PAD.tobytes())


def _all_chunked(s, options):
    for (name, values), size in zip(CLEAN.items(), cycle((256, N, 10_000, 1, 7))):
        s.put(name, values, chunks=(size,), maxshape=(None,), **options)


def _half_of_flags(s, options):
    s.remove("flags")
    half_written(s.clusters, "flags", **options)


for name, options in FILTERS.items():
    case(f"chunks-{name}", lambda s, options=options: _all_chunked(s, options))
    case(f"half-written-{name}", lambda s, options=options: _half_of_flags(s, options), unwritten="flags")
case("half-written-latest", lambda s: _half_of_flags(s, {"maxshape": (None,)}), unwritten="flags", libver="latest")
case("chunks-of-a-row", lambda s: s.put("pad", PAD[None], chunks=(1, 7), maxshape=(1, None)), libver="latest")
for name, options in {"contiguous": {}, "chunked": {"chunks": (100,)}}.items():
    never = {"shape": (N,), "dtype": "u1", "fillvalue": WIDTH, **options}
    case(f"never-written-{name}", lambda s, never=never: s.put("sigmaPad", **never), unwritten="sigmaPad")
case("never-written-track-column", lambda s: s.put("tracks/looper", shape=(2,), dtype="u1"), unwritten="looper")
case("no-such-filter", lambda s: (s.remove("pad"), with_unknown_filter(s.clusters, "pad")), "pad.*311.*not installed")
case("compact", lambda s: s.put_typed("pad", h5t.STD_U16LE, lambda p: p.set_layout(h5d.COMPACT)))
if "szip" in h5py.filters.encode:
    case("szip", lambda s: s.put("pad", PAD, compression="szip"))


@odd()
def checksum_before_deflate(s):
    s.put_typed("pad", h5t.STD_U16LE, lambda p: (p.set_chunk((99,)), p.set_fletcher32(), p.set_deflate()))


@odd()
def last_chunk_without_filters(s):
    def configure(properties):
        properties.set_chunk((99,))
        properties.set_deflate()
        # h5py lacks this call.
        assert ctypes.CDLL(h5py.defs.__file__).H5Pset_chunk_opts(ctypes.c_int64(properties.id), 2) == 0

    s.put_typed("pad", h5t.STD_U16LE, configure)


@odd()
def chunk_that_skipped_its_filters(s):
    dataset = s.put("pad", PAD, chunks=(100,), compression="gzip", shuffle=True)
    dataset.id.write_direct_chunk((100,), PAD[100:200].tobytes(), filter_mask=0b11)


@odd(unwritten="flags")
def never_written_and_never_filled(s):
    (properties := h5py.h5p.create(h5py.h5p.DATASET_CREATE)).set_fill_time(h5d.FILL_TIME_NEVER)
    s.put("flags", shape=(N,), dtype="u1", dcpl=properties)
    s.expected = {"tf0": CLEAN | {"flags": np.zeros(N, "u1")}}


def _damaged_chunk(s, **options):
    chunk = s.put("pad", PAD, chunks=(N,), **options).id.get_chunk_info(0)
    s.patch(lambda content: flip(content, chunk.byte_offset + chunk.size // 2))


def flip(content, place, bit=0):
    content[place] ^= 1 << bit


case("damaged-gzip", lambda s: _damaged_chunk(s, compression="gzip"), "pad: ")
case("damaged-fletcher32", lambda s: _damaged_chunk(s, fletcher32=True), "pad: ")


def _damaged_heap(s, place, bit):
    s.file.attrs["format"] = "tpczip.clusters"
    s.patch(lambda content: flip(content, content.index(b"GCOL") + place, bit))


# In the heap of strings: its size, that of the string and of the free space, and the string's index.
for at in product((8, 9, 10, 12, 16, 17, 24, 25, 26, 31, 57, 58, 63), (4, 5, 7)):
    case("damaged-heap-{}-{}".format(*at), lambda s, at=at: _damaged_heap(s, *at), "format: .*damaged")


def external(s):
    """Pads in two raw files, the second with a header."""
    first, second = s.folder / "first.raw", s.folder / "second.raw"
    first.write_bytes(PAD[:100].tobytes())
    second.write_bytes(bytes(16) + PAD[100:].tobytes())
    s.put("pad", shape=(N,), dtype="u2", external=[(first, 0, 200), (second, 16, h5py.h5f.UNLIMITED)])
    return first, second


def _cut(path):
    path.write_bytes(path.read_bytes()[:-1])


case("raw", external)
case("raw-missing", lambda s: external(s)[1].unlink(), r"pad.*second\.raw")
case("raw-first-cut-short", lambda s: _cut(external(s)[0]), r"pad.*first\.raw.*short")
case("raw-last-cut-short", lambda s: _cut(external(s)[1]), r"pad.*second\.raw.*short")
case("raw-locked", lambda s: s.locked.append(external(s)[1]), "pad.*still being written")


@odd()
def raw_in_the_current_folder_with_room_to_spare(s):
    (s.current_folder / "pad.raw").write_bytes(PAD.tobytes())
    s.put("pad", shape=(N,), dtype="u2", external=[("pad.raw", 0, 10 * N), ("unused.raw", 0, 10)])


case("locked", lambda s: s.locked.append(s.path), "still being written")


@odd("still being written")
def locked_though_hdf5_ignores_locks(s):
    s.locked.append(s.path)
    s.environment["HDF5_USE_FILE_LOCKING"] = "FALSE"


@odd()
def strings_and_ragged_data_in_extra(s):
    extra = s.frame.create_group("extra")
    extra.create_dataset("names", data=["a", "bc"] * 50, dtype=h5py.string_dtype(), compression="lzf")
    extra.create_dataset("ragged", (50,), h5py.vlen_dtype("i4"), compression="lzf")[3] = [1, 2, 3]
    with_unknown_filter(extra, "packed")


def crowd(group):
    """Makes the object header of `group` go on in a continuation block, whose last attribute is `last`."""
    group.parent.create_group(None).attrs["neighbour"] = 1
    for index in range(4):
        group.attrs[f"note{index}"] = np.arange(20)
    group.attrs["last"] = np.bytes_("in the continuation".ljust(300))


def damage_continuation(content):
    place = content.index(b"in the continuation")
    assert content.rfind(b"OCHK", 0, place) > content.rfind(b"OHDR", 0, place)
    flip(content, place)


for name, path in {"frame": ".", "tracks": "tracks", "column": "clusters/sector"}.items():
    case(
        f"damaged-continuation-of-{name}",
        lambda s, path=path: (crowd(s.frame[path]), s.patch(damage_continuation)),
        "tf0.*(checksum|damaged)",
        libver="latest",
    )


def lookup3(data):
    """The checksum of HDF5's metadata."""
    mask = 0xFFFFFFFF
    v = [(0xDEADBEEF + len(data)) & mask] * 3

    def rotated(word, bits):
        return (word << bits | word >> (32 - bits)) & mask

    for start in range(0, len(data), 12):
        block = struct.unpack("<3I", data[start : start + 12].ljust(12, b"\0"))
        v = [(word + more) & mask for word, more in zip(v, block)]
        if start + 12 < len(data):
            for step, bits in enumerate((4, 6, 8, 16, 19, 4)):
                a, b, c = step % 3, (step + 1) % 3, (step + 2) % 3
                v[a] = ((v[a] - v[c]) & mask) ^ rotated(v[c], bits)
                v[c] = (v[c] + v[b]) & mask
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        a, b = (step + 2) % 3, (step + 1) % 3
        v[a] = ((v[a] ^ v[b]) - rotated(v[b], bits)) & mask
    return struct.pack("<I", v[2])


def _from_the_future(s, dataset, find_version, version):
    """Gives a message of the dataset's header a version that no HDF5 knows, under a right checksum."""
    start = h5py.h5o.get_info(dataset.id).addr

    def change(content):
        end = next(end for end in range(start + 8, start + 999) if lookup3(content[start:end]) == content[end:][:4])
        content[start + find_version(content[start:end])] = version
        content[end : end + 4] = lookup3(content[start:end])

    s.patch(change)


NEWER = "newer HDF5.*libver"


@odd(f"pad.*{NEWER}", libver="v110")
def newer_layout(s):
    _from_the_future(
        s, s.put("pad", PAD, compression="gzip", chunks=(100,)), lambda header: header.index(b"\4\2\0\2"), 9
    )


@odd(f"pad.*{NEWER}", libver="v110")
def newer_datatype(s):
    _from_the_future(s, s.clusters["pad"], lambda header: header.index(b"\0\0\0\2\0\0\0\0\0\x10\0") - 1, 0x90)


case("newer-superblock", lambda s: s.patch(lambda content: content.__setitem__(8, 9)), NEWER, libver="v110")
