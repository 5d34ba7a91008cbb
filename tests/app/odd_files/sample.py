"""The clean file that every case starts from, and the list of cases."""

import fcntl
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

N = 600
FLAGS_FILL, WIDTH = 3, 9


def _clean():
    random = np.random.default_rng(10)
    limits = {"sector": 36, "row": 152, "time": 1 << 16, "pad": 4000, "sigmaTime": 256, "qMax": 1000, "qTot": 20_000}
    columns = {name: random.integers(0, limit, N) for name, limit in limits.items()}
    order = np.lexsort((columns["row"], columns["sector"]))
    # These two can be left unwritten, in half or in whole, and still have their values.
    constant = {"flags": np.repeat([1, FLAGS_FILL], N // 2), "sigmaPad": np.full(N, WIDTH)}
    types = {"time": "u4", "pad": "u2", "qMax": "u2", "qTot": "u2"}
    return {
        name: values[order if name in columns else ...].astype(types.get(name, "u1"))
        for name, values in (columns | constant).items()
    }


CLEAN = _clean()
PAD = CLEAN["pad"]
COUNTS = np.bincount(CLEAN["sector"].astype(int) * 152 + CLEAN["row"], minlength=5472).astype("u4").reshape(36, 152)
TRACKS = {
    "tracks/qPt": np.float32([3, -1]),
    "tracks/nHits": np.uint32([3, 2]),
    "hits/cluster": np.uint32([9, 7, 5, 40, 30]),
}


def _path_of(column):
    return column if "/" in column else f"clusters/{column}"


class Sample:
    """A clean file, open for a case to change."""

    def __init__(self, folder, libver="earliest", **options):
        self.folder = folder
        self.path = folder / f"{folder.name}.h5"
        self.file = h5py.File(self.path, "w", libver=libver, **options)
        self.file.attrs.update(format=np.bytes_("tpczip.clusters"), version=1)
        self.frame = self.file.create_group("frames/tf0")
        self.frame.attrs.update(solenoidBz=np.float32(-5), maxTimeBin=np.int32(2000))
        self.clusters = self.frame.create_group("clusters")
        self.clusters.update(CLEAN)
        self.frame.update(TRACKS)
        self.expected = {"tf0": CLEAN}
        self.keeps_tracks = True
        self.environment = {}
        self.current_folder = self.subfolder("current")
        self.locked = []
        self.few_open_files = False
        """Then the exact clusters are as right as the refusal."""

    def subfolder(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def remove(self, *names):
        for name in names:
            self.frame.pop(_path_of(name), None)

    def put(self, name, data=None, **options):
        """Replaces a column by values or a link, or by a dataset with these options."""
        self.remove(name)
        if options:
            return self.frame.create_dataset(_path_of(name), data=data, **options)
        self.frame[_path_of(name)] = data
        return None

    def put_typed(self, name, kind, configure=lambda properties: None):
        """Stores a column of the clusters anew, with a type and properties that only HDF5's own calls can give."""
        configure(properties := h5p.create(h5p.DATASET_CREATE))
        self.remove(name)
        dataset = h5d.create(self.clusters.id, name.encode(), kind, h5s.create_simple((N,)), properties)
        dataset.write(h5s.ALL, h5s.ALL, CLEAN[name], kind if kind.get_class() == h5t.BITFIELD else None)

    def other(self, name, data=PAD, **options):
        """Another file, with the dataset `data`."""
        (self.folder / name).parent.mkdir(exist_ok=True)
        with h5py.File(self.folder / name, "w") as file:
            file.create_dataset("data", data=data, **options)
        return self.folder / name

    @contextmanager
    def locks(self):
        """Those of a program that is still writing."""
        with ExitStack() as stack:
            for path in self.locked:
                fcntl.flock(stack.enter_context(path.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield

    def patch(self, change):
        """Closes the file, and lets `change` work on its bytes."""
        self.file.close()
        content = bytearray(self.path.read_bytes())
        change(content)
        self.path.write_bytes(content)


@dataclass(frozen=True)
class Case:
    make: Callable[[Sample], object]
    options: dict
    unwritten: str | None
    """The column that needs `fill_unwritten`."""
    refusal: str | None
    """A pattern for the message."""


CASES = {}


def case(name, make, refusal=None, *, unwritten=None, **options):
    assert name not in CASES
    CASES[name] = Case(make, options, unwritten, refusal)


def odd(refusal=None, **options):
    """Makes a case of a function."""

    def add(make):
        case(make.__name__.replace("_", "-"), make, refusal, **options)
        return make

    return add


def make_sample(name, parent):
    """The sample of that case, in a folder of its own."""
    (parent / name).mkdir()
    sample = Sample(parent / name, **CASES[name].options)
    with sample.file:
        CASES[name].make(sample)
    return sample


def records(clusters):
    return sorted(zip(*(clusters[name].tolist() for name in CLEAN)))


def with_value(values, value, dtype):
    changed = values.astype(dtype)
    changed[len(changed) // 2] = value
    return changed
