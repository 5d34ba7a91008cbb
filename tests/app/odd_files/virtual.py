"""Virtual columns."""

import os

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

from .sample import CLEAN, COUNTS, PAD, N, case, odd, with_value
from .storage import FILTERS, half_written, with_unknown_filter

HALF = N // 2
ENDLESS = h5s.UNLIMITED


def run(start, length):
    return (start, 1, 1, length)


def _space(extent, *slabs):
    """A slab is a start, a count, a stride and a block. None selects all."""
    space = h5s.create_simple((extent,), (ENDLESS,))
    for index, slab in enumerate(filter(None, slabs)):
        space.select_hyperslab(*((number,) for number in slab), op=h5s.SELECT_OR if index else h5s.SELECT_SET)
    return space


def create(group, name, mappings, dtype="u2", length=N):
    """A mapping is a file, a dataset, the slabs to take and the slabs to fill."""
    properties = h5p.create(h5p.DATASET_CREATE)
    properties.set_layout(h5d.VIRTUAL)
    for file, dataset, taken, placed in mappings:
        target = _space(length, *placed)
        size = 4 * N if any(taken) else placed[0][3] if placed[0] else length
        properties.set_virtual(target, os.fsencode(file), dataset.encode(), _space(size, *taken))
    h5d.create(group.id, name.encode(), h5t.py_create(np.dtype(dtype)), _space(length), properties)


def mapped(file, taken=None, placed=None, dataset="data"):
    return file, dataset, [taken], [placed]


def put(s, *mappings, name="pad", **options):
    s.remove(name)
    create(s.frame if "/" in name else s.clusters, name, mappings, **options)


def simple(s, stored="a.h5", named=None, data=PAD, **options):
    path = s.other(stored, data)
    put(s, mapped(named or stored), **options)
    return path


def nested(s, stored="parts/deep/a.h5", placed=None, **options):
    """Each level names the next from its own folder."""
    with h5py.File(s.subfolder("parts") / "middle.h5", "w") as file:
        create(file, "data", [mapped("deep/a.h5", placed, placed)], **options)
    put(s, mapped("parts/middle.h5"))
    return s.other(stored)


def blocks(s, count, missing=None):
    size = N // count
    for block in set(range(count)) - {missing}:
        s.other(f"a{block}.h5", PAD[block * size :][:size])
    put(s, mapped("a%b.h5", None, (0, ENDLESS, size, size)), length=0)


def by_prefix(s, prefix):
    simple(s, "parts/a.h5", "a.h5")
    s.environment["HDF5_VDS_PREFIX"] = prefix


def interleaved(s, odd_ones):
    s.other("a.h5", PAD[::2], maxshape=(None,))
    s.other("b.h5", odd_ones, maxshape=(None,))
    put(s, *(mapped(file, run(0, ENDLESS), (i, ENDLESS, 2, 1)) for i, file in enumerate(("a.h5", "b.h5"))), length=0)


def pieces(s, *spans):
    s.other("a.h5")
    put(s, *(mapped("a.h5", run(*span), run(*span)) for span in spans))


case("virtual", simple)
case("virtual-absolute", lambda s: simple(s, "parts/a.h5", s.folder / "parts/a.h5"))
case("virtual-moved", lambda s: simple(s, "a.h5", "/no/such/folder/a.h5"))
case("virtual-in-the-current-folder", lambda s: simple(s, "current/a.h5", "a.h5"))
case("virtual-beside-wins", lambda s: (simple(s), s.other("current/a.h5", PAD[::-1])))
case("virtual-prefix", lambda s: by_prefix(s, str(s.folder / "parts")))
case("virtual-prefix-list", lambda s: by_prefix(s, f"/no/such/folder:{s.folder / 'parts'}"))
case("virtual-prefix-origin", lambda s: by_prefix(s, "${ORIGIN}/parts"))
case("virtual-prefix-wins", lambda s: (by_prefix(s, str(s.folder / "parts")), s.other("a.h5", PAD[::-1])))
case("virtual-percent-sign", lambda s: simple(s, "100%b.h5", "100%%b.h5"))
case("virtual-name-not-utf8", lambda s: simple(s, "caf\udce9.h5"))
case("virtual-in-the-same-file", lambda s: (s.put("/extra/pad", PAD), put(s, mapped(".", dataset="/extra/pad"))))
case("virtual-nested", nested)
case("virtual-blocks", lambda s: blocks(s, 4))
case("virtual-unlimited", lambda s: interleaved(s, PAD[1::2]))
case("virtual-overlap", lambda s: pieces(s, (0, 400), (200, 400)))
case("virtual-source-longer", lambda s: (s.other("a.h5", [*PAD, 1 << 20]), put(s, mapped("a.h5", run(0, N)))))
case("virtual-wider", lambda s: simple(s, dtype=">i8"))
case("virtual-narrower", lambda s: simple(s, data=PAD.astype("f8")))
case("virtual-qPt-is-rounded", lambda s: simple(s, data=[3.1, -0.9], name="tracks/qPt", dtype="f4", length=2))

case("virtual-file-missing", lambda s: simple(s).unlink(), r"pad.*source.*a\.h5")
case("virtual-file-not-hdf5", lambda s: simple(s).write_text("no HDF5"), r"pad.*source.*a\.h5")
case("virtual-dataset-missing", lambda s: put(s, mapped(s.other("a.h5"), dataset="gone")), "pad.*source.*gone")
case("virtual-nested-missing", lambda s: nested(s).unlink(), r"pad.*source.*a\.h5")
case("virtual-nested-gap", lambda s: nested(s, placed=run(0, N - 7)), "pad.*7 of its entries have no source")
case("virtual-nested-too-narrow", lambda s: nested(s, dtype="u1"), "pad.*not fit")
case("virtual-locked", lambda s: s.locked.append(simple(s)), "pad.*still being written")
case("virtual-nested-locked", lambda s: s.locked.append(nested(s)), "pad.*still being written")
case("virtual-source-shorter", lambda s: simple(s, data=PAD[:-1]), "pad.*short")
case("virtual-slab-beyond-source", lambda s: (pieces(s, (0, N)), s.other("a.h5", PAD[:-1])), "pad.*short")
case("virtual-no-mapping", lambda s: put(s), f"pad.*{N} of its entries have no source")
case("virtual-gap", lambda s: pieces(s, (0, 200), (250, 350)), "pad.*50 of its entries have no source")
case("virtual-overlap-and-gap", lambda s: pieces(s, (0, 400), (100, 400)), "pad.*100 of its entries have no source")
case("virtual-unlimited-gap", lambda s: interleaved(s, PAD[1:-4:2]), "pad.*(have no source|shorter)")
case("virtual-unlimited-missing", lambda s: (interleaved(s, PAD[1::2]), (s.folder / "b.h5").unlink()), r"pad.*b\.h5")
case("virtual-block-missing", lambda s: blocks(s, 4, missing=2), "pad.*(entries|source)")
case("virtual-block-shorter", lambda s: (blocks(s, 4), s.other("a3.h5", PAD[:9])), "pad.*short")
case("virtual-onto-itself", lambda s: put(s, mapped(".", dataset="/frames/tf0/clusters/pad")), "pad.*itself")
for name, value, dtype in (("large", 65536, "u4"), ("negative", -1, "i2"), ("fraction", 0.5, "f4")):
    values = with_value(PAD, value, dtype)
    case(f"virtual-value-{name}", lambda s, values=values: simple(s, data=values), "pad.*(not fit|not a whole number)")
case("virtual-value-rounded", lambda s: simple(s, data=with_value(PAD, 2049, "u2"), dtype="f2"), "pad.*not fit")


@odd("pad.*itself")
def virtual_loop_over_two_files(s):
    with h5py.File(s.folder / "a.h5", "w") as file:
        create(file, "data", [mapped(s.path.name, dataset="frames/tf0/clusters/pad")])
    put(s, mapped("a.h5"))


@odd("pad.*itself")
def virtual_unlimited_onto_itself(s):
    put(s, mapped(".", run(0, ENDLESS), run(0, ENDLESS), "/frames/tf0/clusters/pad"))


@odd()
def virtual_through_a_symbolic_link(s):
    simple(s)
    link = s.subfolder("links") / s.path.name
    link.symlink_to(s.path)
    s.path = link


@odd()
def virtual_blocks_by_dataset(s):
    s.file.update({f"extra/pad{block}": part for block, part in enumerate(np.split(PAD, 3))})
    put(s, mapped(".", None, (0, ENDLESS, N // 3, N // 3), "extra/pad%b"), length=0)


@odd()
def virtual_later_mapping_wins(s):
    s.other("a.h5", np.concatenate([PAD[:HALF], PAD[:HALF]]))
    s.other("b.h5")
    put(s, mapped("a.h5"), mapped("b.h5", run(HALF, HALF), run(HALF, HALF)))


@odd()
def virtual_irregular(s):
    outer = [run(0, 10), run(50, N - 50)]
    put(s, (s.other("a.h5"), "data", outer, outer), mapped("a.h5", run(10, 40), run(10, 40)))


@odd()
def virtual_column_of_a_table(s):
    table = np.stack([CLEAN["time"], PAD], axis=1)
    layout = h5py.VirtualLayout((N,), "u2")
    layout[:] = h5py.VirtualSource(s.other("a.h5", table), "data", table.shape)[:, 1]
    s.remove("pad")
    s.clusters.create_virtual_dataset("pad", layout)


@odd()
def virtual_counts_by_sector(s):
    layout = h5py.VirtualLayout(COUNTS.shape, "u4")
    source = h5py.VirtualSource(s.other("a.h5", COUNTS.ravel(), compression="gzip"), "data", (COUNTS.size,))
    for sector in range(36):
        layout[sector] = source[152 * sector : 152 * (sector + 1)]
    s.clusters.create_virtual_dataset("nClusters", layout)


@odd("pad.*(open|files)")
def virtual_over_more_files_than_can_be_open(s):
    put(s, *(mapped(s.other(f"a{i}.h5", PAD[i : i + 5]).name, None, run(i, 5)) for i in range(0, N, 5)))
    s.few_open_files = True


@odd("pad.*(open|files)")
def virtual_blocks_in_more_files_than_can_be_open(s):
    blocks(s, N // 5)
    s.few_open_files = True


def _source_made_by(s, make, name="pad"):
    with h5py.File(s.folder / "a.h5", "w") as file:
        make(file, "data")
    put(s, mapped("a.h5"), name=name)


def _raw_source(s, content):
    (s.folder / "pad.raw").write_bytes(content)
    s.other("a.h5", None, shape=(N,), dtype="u2", external=[(s.folder / "pad.raw", 0, 2 * N)])
    put(s, mapped("a.h5"))


case("virtual-half-written", lambda s: _source_made_by(s, half_written, "flags"), unwritten="flags")
case("virtual-filter-not-installed", lambda s: _source_made_by(s, with_unknown_filter), "pad.*311.*not installed")
case("virtual-lzf", lambda s: put(s, mapped(s.other("a.h5", **FILTERS["lzf-after-scale-offset"]))))
case("virtual-over-raw", lambda s: _raw_source(s, PAD.tobytes()))
case("virtual-over-raw-cut-short", lambda s: _raw_source(s, PAD[:-1].tobytes()), r"pad.*pad\.raw.*short")
