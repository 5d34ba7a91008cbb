"""Writes CTF files of made-up frames. They have only those of ROOT's fields that tpczip reads."""

import struct
import zlib
from collections import defaultdict

import numpy as np
from ans_decoder import COLUMNS
from root_files import METHODS

ROWS = 36 * 152
BLOCKS = 26
# The bits of each made-up column. Odd widths, so that the packed bytes look like noise.
WIDTHS = {"qTotU": 13, "qMaxU": 9, "flagsU": 3, "padDiffU": 11, "timeDiffU": 23, "sigmaPadU": 7, "sigmaTimeU": 5}


def deflater(level, strategy=zlib.Z_DEFAULT_STRATEGY):
    def pack(plain):
        stream = zlib.compressobj(level, strategy=strategy)
        return stream.compress(plain) + stream.flush()

    return b"ZL\x08", pack


PACKERS = {
    "none": None,
    "zlib": deflater(1),
    "zlib-9": deflater(9),
    "huffman": deflater(6, zlib.Z_HUFFMAN_ONLY),
    "fixed": deflater(6, zlib.Z_FIXED),
    **METHODS,
}


def made_up_frame(random, clusters, noise=False, triggers=0):
    """Columns of unattached clusters. Unless they are all noise, tpczip codes them in far fewer bits than O2."""
    frame = {name: random.integers(1 << bits, size=clusters) for name, bits in WIDTHS.items()}
    if not noise:
        frame["timeDiffU"].sort()
    rows = np.sort(random.integers(ROWS, size=clusters)) if noise else np.zeros(clusters, int)
    frame["nSliceRowClusters"] = np.bincount(rows)
    frame["triggers"] = [random.integers(1, 8, size=triggers) for _ in range(3)]
    return frame


def packed_block(values):
    """Its record of metadata, and its payload."""
    bits, words = int(values.max(initial=0)).bit_length(), b""
    if bits:
        stream = np.packbits((values[:, None] >> np.arange(bits) & 1).astype("u1"), bitorder="little").tobytes()
        words = np.frombuffer(stream.ljust(4 * (values.size * bits // 32 + 1), b"\0"), "<u4").astype(">u4").tobytes()
    fields = struct.pack(">BQQB2xBI13x3I", 0, values.size, 0, 4, bits, 4 if values.size else 3, 0, len(words) // 4, 0)
    return versioned(3, fields), words


def entry_of(frame, counter):
    """The bytes of each branch."""
    clusters = frame["qTotU"].size
    header = {"dictTimeStamp": 0, "flags": 0, "firstOrbitTrig": 7, "maxTimeBin": 1 << 23}
    header |= dict.fromkeys(("nTracks", "nAttachedClusters", "nAttachedClustersReduced"), 0)
    header |= {"nUnattachedClusters": clusters, "nSliceRows": frame["nSliceRowClusters"].size}
    numbers = {f"mHeader.{name}": (">I", value) for name, value in header.items()} | {
        "mHeader.solenoidBz": (">f", 5),
        "mHeader.nTriggers": (">H", frame["triggers"][0].size),
        "mRegistry.nFilledBlocks": (">I", BLOCKS),
        "mHeader.nComppressionModes": ("B", 0),
    }
    for owner in ("mHeader", "mANSHeader"):
        numbers |= {f"{owner}.majorVersion": ("B", 1), f"{owner}.minorVersion": ("B", 0)}
    entry = {f"TPC_wrapper.{name}": struct.pack(*number) for name, number in numbers.items()}
    entry |= {"run": struct.pack(">Q", 544_013), "creationTime": struct.pack(">Q", 1 << 40)}
    entry |= {"firstTForbit": bytes(4), "tfCounter": struct.pack(">I", counter), "detectors.v": b"\0\0\0\2"}
    columns = [frame.get(name, NO_VALUES) for name in COLUMNS] + frame["triggers"]
    blocks = [packed_block(values) if values.size else EMPTY_BLOCK for values in columns]
    entry[f"TPC_wrapper.mMetadata[{BLOCKS}]"] = b"".join(record for record, _ in blocks)
    for index, (_, words) in enumerate(blocks):
        count = struct.pack(">I", len(words) // 4)
        parts = {"nDict": bytes(4), "nData": count, "nLiterals": bytes(4), "nStored": count}
        parts["payload"] = bytes([bool(words)]) + words
        entry |= {f"TPC_block.{index}.{name}": part for name, part in parts.items()}
    return entry


def text(name):
    return bytes([len(name)]) + name.encode()


def counted(body):
    return struct.pack(">I", 0x40000000 | len(body)) + body


def versioned(version, fields=b""):
    return counted(struct.pack(">H", version) + fields)


NO_VALUES = np.zeros(0, int)
EMPTY_BLOCK = packed_block(NO_VALUES)


def array_of(branches=()):
    pointers = b"".join(counted(b"\xff\xff\xff\xffTBranchElement\0" + branch) for branch in branches)
    return versioned(3, bytes(11) + struct.pack(">I4x", len(branches)) + pointers)


def branch_of(name, baskets, entries):
    """Each basket is its first entry and its seek."""
    firsts, seeks = (struct.pack(f">{len(baskets)}Q", *column) for column in zip(*baskets))
    fields = versioned(1, bytes(10) + text(name)) + versioned(2) + struct.pack(">12xIQ", len(baskets), entries)
    fields += versioned(0) + struct.pack(">4xI36x", len(baskets)) + 3 * array_of()
    return versioned(10, versioned(13, fields + b"\0\1" + firsts + b"\1" + seeks))


class RootWriter:
    DIRECTORY = 64

    def __init__(self, packer, chunk_bytes):
        self.data, self.packer, self.chunk_bytes = bytearray(128), PACKERS[packer], chunk_bytes

    def stored(self, content):
        """As ROOT does, it keeps the compressed form only if that is shorter."""
        if not self.packer:
            return content
        chunks = []
        for start in range(0, len(content), self.chunk_bytes):
            plain = content[start : start + self.chunk_bytes]
            stream = self.packer[1](plain)
            chunks += [self.packer[0], len(stream).to_bytes(3, "little"), len(plain).to_bytes(3, "little"), stream]
        return min(content, b"".join(chunks), key=len)

    @staticmethod
    def key_bytes(kind, name):
        return 26 + len(text(kind) + text(name) + text("")) + (19 if kind == "TBasket" else 0)

    def add_record(self, kind, name, content, tail=b"", packs=True):
        """Gives its key."""
        stored, key_bytes = self.stored(content) if packs else content, self.key_bytes(kind, name)
        key = struct.pack(">IHI4xHHI4x", key_bytes + len(stored), 4, len(content), key_bytes, 1, len(self.data))
        key += text(kind) + text(name) + text("") + tail
        self.data += key + stored
        return key

    def add_basket(self, name, entries):
        """Gives its seek."""
        seek, content = len(self.data), b"".join(entries)
        starts = self.key_bytes("TBasket", name) + np.cumsum([0, *map(len, entries)])
        if "payload" in name:
            content += np.array([len(starts), *starts[:-1], 0], ">u4").tobytes()
        tail = struct.pack(">10xIIx", len(entries), starts[-1])
        self.add_record("TBasket", name, content, tail, packs=name.startswith("TPC") or "payload" not in name)
        return seek

    def close(self, branches, entries):
        tree = versioned(20, 4 * versioned(1) + struct.pack(">Q110x", entries) + versioned(0) + array_of(branches))
        keys = struct.pack(">I", 1) + self.add_record("TTree", "ctf", tree)
        seek = len(self.data)
        self.add_record("TFile", "", keys, packs=False)
        struct.pack_into(">4s3I", self.data, 0, b"root", 63200, self.DIRECTORY, len(self.data))
        struct.pack_into(">H8xI12xI", self.data, self.DIRECTORY, 5, len(self.data) - seek, seek)
        return bytes(self.data)


def ctf_file_of_entries(all_entries, packer="none", basket_bytes=32_000, chunk_bytes=(1 << 24) - 1):
    """The file's bytes. An entry has the bytes of each branch."""
    writer, waiting, sizes, baskets = RootWriter(packer, chunk_bytes), defaultdict(list), defaultdict(int), {}
    count = len(all_entries)
    for index, entry in enumerate(all_entries):
        for name, part in entry.items():
            waiting[name].append(part)
            sizes[name] += len(part)
            if sizes[name] >= basket_bytes or index + 1 == count:
                entries, sizes[name] = waiting.pop(name), 0
                baskets.setdefault(name, []).append((index + 1 - len(entries), writer.add_basket(name, entries)))
    return writer.close([branch_of(name, places, count) for name, places in baskets.items()], count)


def ctf_file(frames, *form, other=b"", **named_form):
    """Another detector has `other` in its first entry. With `frames` None, there is no TPC."""
    entries = [{}] if frames is None else [entry_of(frame, index) for index, frame in enumerate(frames)]
    for index, entry in enumerate(entries):
        entry["CPV_block.0.payload"] = b"\1" + other if index == 0 else b"\0"
    return ctf_file_of_entries(entries, *form, **named_form)
