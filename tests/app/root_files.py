"""Changes to the container of a sample CTF file that has 32-bit seeks."""

import lzma
import struct
import zlib

import lz4.block
import xxhash


def lz4_stream(plain):
    block = lz4.block.compress(plain, store_size=False)
    return xxhash.xxh64(block).digest() + block


METHODS = {"LZ4": (b"L4\1", lz4_stream), "xz": (b"XZ\0", lambda plain: lzma.compress(plain, preset=0))}
# A branch's lists of its baskets' sizes, first entries and seeks, where it has one basket in ten slots.
BASKET_LISTS = struct.Struct(">Bi36xB80sBq")


def sizes_of(data, record):
    """Its bytes as stored, its content's bytes when unpacked, and its key's."""
    return struct.unpack_from(">i2xi4xh", data, record)


def content_of(data, record):
    """Of a record that is plain, or is one chunk of zlib."""
    size, content_bytes, key_bytes = sizes_of(data, record)
    stored = bytes(data[record + key_bytes : record + size])
    return stored if len(stored) == content_bytes else zlib.decompress(stored[9:])


def entry_of_basket(data, branch):
    """Where the content of a branch's first basket starts and ends, without the table of a basket of one entry."""
    key = data.index(b"TBasket" + bytes([len(branch)]) + branch.encode()) - 35
    size, _, key_bytes = sizes_of(data, key)
    return key + key_bytes, key + size - 12


def patched(data, offset, new):
    return data[:offset] + bytes(new) + data[offset + len(new) :]


def listed_tree(data):
    """Where the key list has its copy of the tree's key."""
    return data.rindex(b"\x05TTree\x03ctf") - 26


def tree_record(data):
    return struct.unpack_from(">i", data, listed_tree(data) + 18)[0]


def packed(content, method):
    """In chunks far smaller than ROOT's, so that a small record has several. As ROOT does, only if that is shorter."""
    letters, pack = METHODS[method]
    stored = b""
    for start in range(0, len(content), 50_000):
        plain = content[start : start + 50_000]
        stream = pack(plain)
        stored += letters + len(stream).to_bytes(3, "little") + len(plain).to_bytes(3, "little") + stream
    return min(content, stored, key=len)


def append_record(data, record, stored):
    """Adds a record with the key of an old one, and gives its seek and size."""
    key = data[record : record + sizes_of(data, record)[2]]
    seek, size = len(data), len(key) + len(stored)
    struct.pack_into(">i", key, 0, size)
    struct.pack_into(">q" if struct.unpack_from(">h", key, 4)[0] > 1000 else ">i", key, 18, seek)
    data += key + stored
    struct.pack_into(">i", data, 12, len(data))
    return seek, size


def with_tree(data, stored):
    data = bytearray(data)
    listed = listed_tree(data)
    seek, size = append_record(data, tree_record(data), stored)
    struct.pack_into(">i", data, listed, size)
    struct.pack_into(">i", data, listed + 18, seek)
    return data


def recompressed(data, method):
    """For a file of O2's with one entry, in which each branch has one basket in a list of ten."""
    data, end = bytearray(data), len(data)
    tree = bytearray(content_of(data, tree_record(data)))
    record = 100
    while record < end:
        size = sizes_of(data, record)[0]
        if data.startswith(b"\x07TBasket", record + 34):
            first_entries = struct.pack(">2q64x", 0, 1)
            seek, new_size = append_record(data, record, packed(content_of(data, record), method))
            at = tree.index(BASKET_LISTS.pack(1, size, 1, first_entries, 1, record))
            BASKET_LISTS.pack_into(tree, at, 1, new_size, 1, first_entries, 1, seek)
        record += abs(size)
    return with_tree(data, packed(bytes(tree), method))


def repeated(data, times):
    """For a file as `recompressed` takes it. Each basket gets its entry that many times, and moves to the end."""
    tree = bytearray(content_of(data, tree_record(data)))
    result = bytearray(data)
    record = 100
    while record < len(data):
        size, content_bytes, key_bytes = sizes_of(data, record)
        if data.startswith(b"\x07TBasket", record + 34):
            content = content_of(data, record)
            entry_bytes = struct.unpack_from(">i", data, record + key_bytes - 5)[0] - key_bytes
            stored = content[:entry_bytes] * times
            if content_bytes > entry_bytes:
                starts = range(key_bytes, key_bytes + len(stored), entry_bytes)
                stored += struct.pack(f">{times + 2}i", times + 1, *starts, 0)
            seek, new_size = append_record(result, record, stored)
            struct.pack_into(">i", result, seek + 6, len(stored))
            struct.pack_into(">2i", result, seek + key_bytes - 9, times, key_bytes + entry_bytes * times)
            at = tree.index(BASKET_LISTS.pack(1, size, 1, struct.pack(">2q64x", 0, 1), 1, record))
            BASKET_LISTS.pack_into(tree, at, 1, new_size, 1, struct.pack(">2q64x", 0, times), 1, seek)
            result[record : record + size] = struct.pack(">i", -size).ljust(size, b"\0")
        record += abs(size)
    at = 6
    for _ in range(4):  # The tree's number of entries follows its four base classes.
        at += 4 + (struct.unpack_from(">i", tree, at)[0] & ~0x40000000)
    struct.pack_into(">q", tree, at, times)
    return with_tree(result, bytes(tree))
