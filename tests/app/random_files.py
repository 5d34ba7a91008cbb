"""Tiny cluster files with all that HDF5 lets a user put into one, drawn from a seed."""

import random
from pathlib import Path

import h5py
import numpy as np
from files import FIELDS

TEXT = h5py.string_dtype()
RECORD = np.dtype([("n", "i2"), ("v", "f4", 2)], align=True)
TYPES = [
    *map(np.dtype, ["u1", ">i4", "i8", "f2", ">f8", "c8", "?", "S5", "V3", [("n", "i2"), ("s", TEXT)]]),
    RECORD,
    TEXT,
    TEXT,
    h5py.vlen_dtype("i4"),
    h5py.enum_dtype({"pion": 0, "kaon": 1}, "u1"),
]
SHAPES = [(), (0,), (1,), (7,), (12,), (3, 4), (2, 1, 5)]
# The last ones mean something to tpczip elsewhere.
NAMES = ["a", "b", "gain", "Gain", "été", "two words", "ctf", "digest", "rejection", "truncated", "inputAttributes"]


class RandomFile:
    def __init__(self, path, seed):
        self.path = Path(path)
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.objects = []

    def chance(self, share):
        return self.random.random() < share

    def free_name(self, taken):
        name = self.random.choice(NAMES)
        while name in list(taken):
            name += "_"
        return name

    def values(self, dtype, shape):
        values = np.zeros(shape, dtype)
        for name in dtype.names or ():
            values[name] = self.values(dtype[name].base, shape + dtype[name].shape)
        if dtype.kind == "O":
            for index in np.ndindex(shape):
                ragged = np.arange(self.random.randint(2, 4), dtype="i4")
                values[index] = self.random.choice(["", "x", "été "]) if h5py.check_string_dtype(dtype) else ragged
        elif dtype.kind == "b" or h5py.check_enum_dtype(dtype):
            values[...] = self.numbers.integers(0, 2, shape)
        elif not dtype.names:
            values[...] = np.frombuffer(self.numbers.bytes(values.nbytes), dtype).reshape(shape)
        return values

    def add_attributes(self, owner, count):
        for _ in range(count):
            dtype = self.random.choice(TYPES)
            shape = self.random.choice(SHAPES if dtype.kind != "O" else [(1,), (3,)])
            value = h5py.Empty("f4") if self.chance(0.05) else self.values(dtype, shape)
            owner.attrs[self.free_name(owner.attrs)] = "plain text" if self.chance(0.2) else value

    def add_dataset(self, group):
        name, dtype = self.free_name(group), self.random.choice(TYPES)
        shape = self.random.choice(SHAPES if not dtype.hasobject else SHAPES[1:])
        values = self.values(dtype, shape)
        is_number = dtype.kind in "iuf"
        layout = self.random.choice(["contiguous", "chunked", "chunked", "compact", "virtual", "external", "null"])
        options = {}
        if layout == "null":
            return group.create_dataset(name, data=h5py.Empty("i2"))
        if layout == "virtual" and is_number and values.size > 1:
            with h5py.File(self.path.with_suffix(".source"), "a") as source:
                source[key := str(len(source))] = values
            mapping = h5py.VirtualLayout(shape, dtype)
            mapping[...] = h5py.VirtualSource(self.path.with_suffix(".source").name, key, shape)
            return group.create_virtual_dataset(name, mapping)
        if layout == "external" and is_number and values.size > 1:
            raw = self.path.with_suffix(f".raw{self.random.getrandbits(32)}").absolute()
            return group.create_dataset(name, data=values, external=[(str(raw), 0, values.nbytes)])
        if layout == "compact":
            options["dcpl"] = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            options["dcpl"].set_layout(h5py.h5d.COMPACT)
        if layout == "chunked" and values.size > 1:
            options["chunks"] = tuple(self.random.randint(1, extent) for extent in shape)
            options["compression"] = self.random.choice([None, "gzip", "lzf"])
            options["maxshape"] = self.random.choice([shape, (None, *shape[1:])])
        if self.chance(0.4) and (is_number or dtype is TEXT):
            options["fillvalue"] = 1 if is_number else "unknown"
        dataset = group.create_dataset(name, shape, dtype, **options)
        if "chunks" in options and self.chance(0.4):
            values = values[:1]
        if values.size != 0 and self.chance(0.9):
            dataset.write_direct(values, dest_sel=np.s_[: len(values)] if shape else None)
        return dataset

    def add_member(self, group, depth):
        kind = self.random.choices(["dataset", "group", "type", "hard", "soft", "dangling"], [8, 3, 1, 1, 1, 1])[0]
        name = self.free_name(group)
        if kind in ("hard", "soft") and self.objects:
            target = self.random.choice(self.objects)
            group[name] = target if kind == "hard" else h5py.SoftLink(target.name)
        elif kind == "dangling":
            group[name] = h5py.SoftLink("/nowhere/at all")
        elif kind == "type":
            group[name] = RECORD
            self.add_attributes(group[name], self.random.randint(0, 1))
        elif kind == "group" and depth < 3:
            self.fill(group.create_group(name, track_order=self.chance(0.2)), depth + 1)
        else:
            self.objects.append(self.add_dataset(group))
            self.add_attributes(self.objects[-1], self.random.randint(0, 1))

    def fill(self, group, depth=0):
        self.objects.append(group)
        self.add_attributes(group, self.random.randint(0, 2))
        for _ in range(self.random.randint(0, 3)):
            self.add_member(group, depth)

    def add_own_data(self, group):
        self.add_attributes(group, self.random.randint(0, 3))
        if self.chance(0.7):
            self.fill(group.create_group("extra"))

    def add_frame(self, frame):
        count = self.random.randint(20, 40)
        frame.attrs.update(solenoidBz=self.random.choice([-5.00668, np.float32(2.1), 0]), maxTimeBin=0)
        places = np.sort(self.numbers.choice([0, 1, 200, 5471], count))
        columns = {field: self.numbers.integers(0, 256, count) for field in FIELDS}
        if self.chance(0.3):
            places = self.numbers.permutation(places)
            columns.update(sector=places // 152, row=places % 152)
        else:
            columns["nClusters"] = np.bincount(places, minlength=36 * 152)
        if self.chance(0.2):
            columns["label"] = np.arange(count)
        for name, values in columns.items():
            packing = self.random.choice([None, "gzip"])
            frame.create_dataset(
                f"clusters/{name}", data=values, dtype=self.random.choice(["u2", ">i4", "f4"]), compression=packing
            )
        if self.chance(0.3):
            frame["tracks/qPt"], frame["tracks/nHits"], frame["hits/cluster"] = [0.5], [3], [2, 1, 0]
        self.add_own_data(frame)

    def add_hazard(self, file, frame):
        """Something that an archive may well not hold."""
        place = self.random.choice([file, file["frames"], frame, frame["clusters"], frame.require_group("extra")])
        owner = self.random.choice([place, frame["clusters/pad"]])
        name, attribute = self.free_name(place), self.free_name(owner.attrs)
        pair = np.array([(7, frame.ref)], [("n", "i4"), ("to", h5py.ref_dtype)])
        hazards = [
            lambda: self.add_dataset(place),
            lambda: self.add_attributes(owner, 1),
            lambda: owner.attrs.update({attribute: frame.ref}),
            lambda: owner.attrs.update({attribute: pair}),
            lambda: place.create_dataset(name, data=[frame.ref], dtype=h5py.ref_dtype),
            lambda: place.update({name: h5py.SoftLink(frame["clusters/qTot"].name)}),
            lambda: place.update({name: h5py.ExternalLink("absent.h5", "/x")}),
            lambda: place.update({name: frame["clusters/time"]}),
            lambda: place.id.set_comment(b".", b"a comment"),
            lambda: frame.attrs.update(solenoidBz=5.0123456789012),
        ]
        self.random.choice(hazards)()

    def write(self):
        has_user_block = self.chance(0.04)
        libver = self.random.choice(["earliest", ("v110", "v110")])
        with h5py.File(self.path, "w", libver=libver, userblock_size=512 * has_user_block) as file:
            self.add_own_data(file)
            for index in range(self.random.choice([1, 1, 1, 2])):
                self.add_frame(frame := file.create_group(f"frames/tf{index}"))
            if self.chance(0.4):
                self.add_hazard(file, frame)
        with self.path.open("r+b") as stream:
            if has_user_block and self.chance(0.5):
                stream.write(b"MATLAB 7.3")
            if self.chance(0.02):
                stream.seek(0, 2)
                stream.write(b"appended")
