"""Decodes methods 0 and 2 of the encoding `ans`, and asserts all that docs/specs/ans-format.md promises.

It is written from that page alone and uses its names. Mend it from the page too, never from the C++.
"""

import struct
from collections import defaultdict, namedtuple

import numpy as np
from numpy import maximum, minimum, where

LANES = 32
BLOCK_ENTRIES = 32768
N_ROWS = 5472
BODY = 112

# Each column's stream and size in bytes, in the page's order.
COLUMNS = {
    **{"qTotA": ("attached", 2), "qMaxA": ("attached", 2), "flagsA": ("attached", 1)},
    **{"rowDiffA": ("attached", 1), "sliceLegDiffA": ("attached", 1)},
    **{"padResA": ("attached", 2), "timeResA": ("attached", 4)},
    **{"sigmaPadA": ("attached", 1), "sigmaTimeA": ("attached", 1)},
    **{"qPtA": ("tracks", 1), "rowA": ("tracks", 1), "sliceA": ("tracks", 1)},
    **{"timeA": ("tracks", 4), "padA": ("tracks", 2)},
    **{"qTotU": ("unattached", 2), "qMaxU": ("unattached", 2), "flagsU": ("unattached", 1)},
    **{"padDiffU": ("unattached", 2), "timeDiffU": ("unattached", 4)},
    **{"sigmaPadU": ("unattached", 1), "sigmaTimeU": ("unattached", 1)},
    **{"nTrackClusters": ("tracks", 2), "nSliceRowClusters": ("rows", 4)},
}
ONLY_OF_LATER_CLUSTERS = ("rowDiffA", "sliceLegDiffA", "padResA", "timeResA")
FIELDS = {
    "rows": "count 1*",
    "tracks": "row 1*, qPt 10*, sector 1*, time 1*, pad 10, length 10*",
    "attached": "step 17*, flags 22, sigmaPad 90, sigmaTime 55, qMax 49, qTot 24, pad 43, time 43",
    "unattached": "bins 41, pad 30, flags 35*, sigmaPad 32, sigmaTime 60, qMax 72, padFraction 89, timeFraction 89,"
    " qTot 80",
}
N_CONTEXTS = 905
# Features and levels.
PREDICTIONS = {
    **{"gap": (2, 4), "split": (3, 6), "single": (1, 3), "padWidth": (1, 8), "timeWidth": (4, 10), "peak": (3, 24)},
    **{"total": (7, None), "padError": (6, 12), "bias": (1, None), "timeError": (6, 12), "pace": (2, 10)},
    "ratio": (7, 20),
}
PADS = np.fromstring(
    """
     66  66  66  68  68  68  70  70  70  72  72  72  74  74  74  74  76  76  76
     76  78  78  78  80  80  80  82  82  82  84  84  84  86  86  86  88  88  88
     90  90  90  90  92  92  92  94  94  94  92  92  92  94  94  94  96  96  96
     98  98  98 100 100 100  76  76  76  76  78  78  78  80  80  80  80  82  82
     82  84  84  84  84  86  86  86  88  88  88  90  90  90  90  92  92  92  94
     94  94  94  96  96  96  98  98  98 100 100 102 102 102 104 104 104 106 110
    110 112 112 112 114 114 114 116 116 116 118 118 118 118 118 120 120 122 122
    124 124 124 126 126 128 128 128 130 130 132 132 132 134 134 136 136 138 138
    """,
    np.int64,
    sep=" ",
)

Entry = namedtuple("Entry", "checksum end n_words first last")


def checksum(data, begin, end):
    words = np.frombuffer(data[begin:end], "<u8")
    numbers = np.arange(begin // 8 + 1, end // 8 + 1, dtype=np.uint64)
    a = (words ^ numbers * np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xBF58476D1CE4E5B9)
    b = (a ^ a >> np.uint64(32)) * np.uint64(0x94D049BB133111EB)
    return int((b ^ b >> np.uint64(32)).sum())


def is_followed_by_checksum(data, end):
    return struct.unpack_from("<Q", data, end) == (checksum(data, 0, end),)


def unfold(v):
    return (v >> 1) ^ -(v & 1)


def wrap(v):
    return (v + 32768 & 65535) - 32768


def clamp(v, low, high):
    return minimum(maximum(v, low), high)


def scaled(a, b):
    return a * b >> 16


def length(v):
    return np.frexp(v)[1].astype(np.int64)


def log(v):
    return 1024 * length(v) + (v * 2048 >> length(v)) % 1024


def missing(t, k):
    return maximum((t >> k - 1) - 1, 0)


def leading(t, k):
    return t - (missing(t, k) << k - 1) << missing(t, k)


def token(v, k):
    m = maximum(length(v) - k, 0)
    return (m << k - 1) + (v >> m)


def follow(m, v, age, r):
    return m + scaled(2 * (v - m), 32767 >> minimum(length(age), r))


def bit(flags, i):
    return flags >> i & 1


def is_split(flags):
    return minimum(flags & 3, 1)


def kind_of(flags):
    return where(flags & 8, 4, flags & 3)


def wide(sigma):
    return 256 * minimum(sigma, 63)


def size(q):
    return minimum(log(q), 16383)


def zeros():
    return np.zeros(LANES, np.int64)


def read_table(description, n_slots):
    """For each slot: its symbol, or -1 for the escape; the symbol's frequency; and its place among its slots."""
    rest = int.from_bytes(description, "little")

    def take(n):
        nonlocal rest
        value, rest = rest % (1 << n), rest >> n
        return value

    def golomb(k):
        z = (rest & -rest).bit_length() - 1
        take(z + 1)
        return (1 << z + k) + take(z + k) - (1 << k)

    n = take(8) + 1
    s, w, symbols, masses = -1, 0, [], []
    for _ in range(n):
        s += 1 + golomb(0)
        w += unfold(golomb(1))
        symbols.append(s)
        masses.append(w * w)
    assert rest == 0, "zeros after a description"
    excess = maximum((n_slots - 1) * np.array(masses) - sum(masses), 0)
    ends = np.arange(1, n + 1) + excess.cumsum() * (n_slots - 1 - n) // excess.sum()
    bounds = np.array([0, *ends, n_slots])
    frequencies = np.diff(bounds)
    table = np.repeat([[*symbols, -1], frequencies, bounds[:-1]], frequencies, axis=1)
    table[2] = np.arange(n_slots) - table[2]
    return table


def read_tables(data):
    lengths = iter(data[:N_CONTEXTS])
    at = N_CONTEXTS
    tables = defaultdict(dict)
    for stream, fields in FIELDS.items():
        for field, contexts in map(str.split, fields.split(",")):
            n_slots = 1024 if contexts.endswith("*") else 512
            found = [np.zeros((3, n_slots), np.int64)]
            for _ in range(int(contexts.rstrip("*"))):
                begin, at = at, at + 2 * next(lengths)
                found.append(read_table(data[begin:at], n_slots) if at > begin else found[-1])
            tables[stream][field] = np.stack(found[1:], axis=1)
    assert 0 <= len(data) - at < 8 and not any(data[at:]), "zeros after the tables"
    return tables


class Lanes:
    def __init__(self, words, tables):
        self.words, self.tables = words, tables
        self.x = words[:LANES] * 65536 + words[LANES : 2 * LANES]
        self.n_read = 2 * LANES
        self.n_escapes = 0

    def renew(self):
        low = (self.x < 65536).nonzero()[0]
        self.x[low] = self.x[low] * 65536 + self.words[self.n_read : self.n_read + low.size]
        self.n_read += low.size

    def bits(self, n):
        assert n.max() <= 16
        b = self.x & (1 << n) - 1
        self.x >>= n
        self.renew()
        return b

    def bits_where(self, holds, n):
        return self.bits(holds * n) if holds.any() else 0

    def symbol(self, field, context):
        table = self.tables[field]
        quotient, slot = np.divmod(self.x, table.shape[2])
        s, frequency, place = table[:, context, slot]
        self.x = frequency * quotient + place
        self.renew()
        if s.min() >= 0:
            return s
        self.n_escapes += np.count_nonzero(s < 0)
        return where(s < 0, self.bits(8 * (s < 0)), s)

    def number(self, t):
        v = leading(t % 64, 3) + self.bits(missing(t % 64, 3))
        return where(t >= 64, v * 65536 + self.bits_where(t >= 64, 16), v)


class Head:
    """All before the first block of method 2. It decodes any block, and reads no other bytes for that."""

    def __init__(self, data):
        method, self.charge_bits, unused, self.differences, *counts, n_table_bytes = struct.unpack_from("<4B4I", data)
        assert (method, unused) == (2, 0) and 1 <= self.charge_bits <= 16 and self.differences in (0, 1)
        self.k = min(self.charge_bits, 4)
        self.n_entries = dict(zip(FIELDS, (N_ROWS, *counts)))
        self.n_escapes = 0

        at = BODY + n_table_bytes
        assert n_table_bytes % 8 == 0
        self.index = {stream: [] for stream in FIELDS}
        for stream, n in self.n_entries.items():
            for _ in range(0, n, BLOCK_ENTRIES):
                self.index[stream].append(Entry(*struct.unpack_from("<Q4I", data, at)))
                at += 24
        assert is_followed_by_checksum(data, at), "the head's checksum"
        self.size = at + 8

        self.usual_q_max, self.usual_q_tot, *weights = struct.unpack_from("<2H55h", data, BODY)
        weights = iter(weights)
        self.weights = {name: [next(weights) for _ in range(1 + n)] for name, (n, _) in PREDICTIONS.items()}
        self.tables = read_tables(data[BODY + 114 : BODY + n_table_bytes])

    def span(self, stream, block):
        """The bytes of a block and its zeros."""
        entry = self.index[stream][block]
        return slice(8 * (entry.end - (entry.n_words + 3) // 4), 8 * entry.end)

    def decode_block(self, data, stream, block, counts=None):
        """A block's part of the columns. Clusters need the `counts` of their tracks or rows."""
        entry, span = self.index[stream][block], self.span(stream, block)
        assert checksum(data, span.start, span.stop) == entry.checksum, "a block's checksum"
        words = np.frombuffer(data[span], "<u2").astype(np.int64)
        assert not words[: -entry.n_words].any(), "zeros before a block"
        lanes = Lanes(words[-entry.n_words :], self.tables[stream])

        entries = np.arange(block * BLOCK_ENTRIES, min((block + 1) * BLOCK_ENTRIES, self.n_entries[stream]))
        owners, later = entries, np.zeros_like(entries)
        if counts is not None:
            ends = np.cumsum(counts, dtype=np.int64)
            owners = np.searchsorted(ends, entries, side="right")
            later = 1 * (entries > (ends - counts)[owners])
        assert (entry.first, entry.last) == (owners[0], owners[-1]), "the index's rows or tracks"

        def by_step(values, blank):
            return np.pad(values, (0, -entries.size % LANES), constant_values=blank).reshape(LANES, -1).T

        model = getattr(self, stream)
        steps = list(model(lanes, zip(by_step(later, 0), by_step(PADS[owners % 152], 66))))
        assert (lanes.x == 65536).all(), "the final states"
        assert lanes.n_read == entry.n_words, "every word is read"
        self.n_escapes += lanes.n_escapes

        columns = {}
        for name in steps[0]:
            values = np.stack([step[name] for step in steps], axis=1).ravel()[: entries.size]
            values = values[later == 1] if name in ONLY_OF_LATER_CLUSTERS else values
            columns[name] = (values % 2**24 if name.startswith("time") else values).astype(f"<u{COLUMNS[name][1]}")
        return columns

    def predict(self, name, *features):
        constant, *weights = self.weights[name]
        total = wrap(constant + scaled(np.array(features), np.array(weights)[:, None]).sum(axis=0))
        levels = PREDICTIONS[name][1]
        return clamp(total >> 5, 0, levels - 1) if levels else total

    def charge(self, lanes, s, expected, usual):
        t = (s + expected) % 128
        m = where(t == 127, 0, missing(t, self.k))
        n = where(s >= 128, m, minimum(m, self.charge_bits - self.k))
        return where(t == 127, usual, leading(t, self.k) + (lanes.bits(n) << m - n))

    def rows(self, lanes, steps):
        mean = 0
        for _ in steps:
            count = (mean + unfold(lanes.number(lanes.symbol("count", 0)))) % 2**32
            mean = (mean + count + 1) % 2**32 // 2
            yield {"nSliceRowClusters": count}

    def tracks(self, lanes, steps):
        sector = time = 0
        for _ in steps:
            row = lanes.symbol("row", 0)
            c = minimum(row // 16, 9)
            q_pt = lanes.symbol("qPt", c)
            sector = sector + lanes.symbol("sector", 0)
            time = time + lanes.number(lanes.symbol("time", 0))
            pad = lanes.symbol("pad", c) * 256 + lanes.bits(zeros() + 8)
            t = lanes.symbol("length", c)
            n = t + lanes.bits_where(t == 255, 16)
            yield {"rowA": row, "qPtA": q_pt, "sliceA": sector, "timeA": time, "padA": pad, "nTrackClusters": n}

    def attached(self, lanes, steps):
        symbol, predict = lanes.symbol, self.predict
        age = step = flags = split = P = row = sector = slant = zeros()
        means = np.zeros((6, LANES), np.int64)

        def residual(field, sigma, level):
            t = symbol(field, later * where(sigma >= 15, 31 + level, 1 + 15 * is_split(flags) + sigma))
            return where(t < 92, lanes.number(t * (t < 92)), t - 92)

        for later, _ in steps:
            mean_split, mean_p, mean_t, mean_q, mean_e, mean_f = means
            age = age * later
            seen = age > 0

            c = 1 + predict("gap", mean_q, split) + 4 * bit(flags, 2) + 8 * (step % 64 >= 48)
            step = symbol("step", later * c)
            b = lanes.bits_where(step >= 192, 16)
            rows_back, sector_back = (88, 35) if self.differences else (192, 255)
            row_diff = where(step >= 192, b % 256, row + step % 64 + rows_back * (step % 64 >= 48))
            sector_diff = where(step >= 192, b // 256, sector + where(step < 128, step // 64, sector_back))
            if not self.differences:
                row, sector = row_diff, sector_diff

            c = bit(flags, 2) + 2 * (step >= 64)
            c = where(c, c, 4 + 6 * predict("single", mean_p) + predict("split", mean_split, split, P))
            flags = symbol("flags", seen * c)
            split, kind = 8192 * is_split(flags), kind_of(flags)
            bit0, bit1, bit3 = (8192 * bit(flags, i) for i in (0, 1, 3))

            sigma_pad = symbol("sigmaPad", 18 * kind + 9 * (mean_q < 5888) + seen * (1 + predict("padWidth", mean_p)))
            P = wide(sigma_pad)
            c = 11 * kind + seen * (1 + predict("timeWidth", mean_t, mean_p, mean_split, P))
            sigma_time = symbol("sigmaTime", c)
            T = wide(sigma_time)

            s = symbol("qMax", seen * (1 + predict("peak", mean_q, bit3, minimum(T, 5120)) + 24 * (age < 4)))
            q_max = self.charge(lanes, s, 0, self.usual_q_max)
            Q = size(q_max)

            h = predict("total", mean_q, bit3, bit0, P, T, minimum(T, 5120), Q) % 65536 >> 8 - self.k
            c = 6 * clamp(scaled(P - 2304, 49), 0, 3) + 2 * (clamp(Q + 256 >> 10, 4, 6) - 4) + h % 2
            q_tot = self.charge(lanes, symbol("qTot", c), h // 2, self.usual_q_tot)

            youth = 8192 >> age // 2
            v = residual("pad", sigma_pad, predict("padError", mean_e, youth, mean_p, bit0, P, Q))
            pad_res = unfold(v)
            E, off = wide(v % 65536 // 4), wrap(pad_res)

            d = wrap(predict("bias", 2 * scaled(256 * clamp(off, -127, 127), 4 * slant)) + 16) >> 5
            v = residual("time", sigma_time, predict("timeError", mean_f, youth, mean_t, bit1, P, Q))
            time_res = unfold(v) + d * later * (sigma_time >= 15)
            F = wide(v % 65536 // 4)

            u = where(off < 0, -128, 128) * clamp(wrap(time_res), -63, 63)
            slant = later * (slant + (u - slant >> 5))
            means = follow(means, np.array([split, P, T, Q, E, F]), age, 3)
            age = minimum(age + 1, 31)
            yield {
                **{"rowDiffA": row_diff, "sliceLegDiffA": sector_diff, "padResA": pad_res, "timeResA": time_res},
                **{"flagsA": flags, "sigmaPadA": sigma_pad, "sigmaTimeA": sigma_time, "qMaxA": q_max, "qTotA": q_tot},
            }

    def unattached(self, lanes, steps):
        symbol, predict = lanes.symbol, self.predict
        time = pad = slow = fast = age = whole1 = whole2 = kind1 = kind2 = apart1 = zeros()
        if self.differences:
            time = lanes.bits(zeros() + 6)
            pad = lanes.bits(zeros() + 16)

        def width_class(sigma, least):
            return clamp(sigma - least >> 2, 0, 4) + (sigma > 0)

        def centre(sigma):
            return (sigma > 0) * (40 * split + 10 * clamp(Q >> 10, 3, 6) + clamp(log(sigma) >> 8, 13, 22) - 42)

        for later, pads in steps:
            time, pad = time * later, pad * later

            t = symbol("bins", later * (1 + 10 * (time // 16 % 4) + predict("pace", slow, fast)))
            v = lanes.number(t % 128)
            ahead = where(t < 128, v, -v - 1)
            p = minimum(t % 128 + t // 128, 63)
            slow = where(later, follow(slow, 256 * p, age, 6), slow)
            fast = where(later, follow(fast, 256 * p, age, 2), fast)
            age = minimum(age + later, 64)
            apart = where(later, p, 63)

            t = symbol("pad", 10 * (apart > 1) + 10 * (apart > 5) + (pads - 66) // 8)
            b = lanes.bits_where(t == 255, 10)
            whole = where(t == 255, b, (minimum(pad // 64, pads - 1) + t - 70) % pads)

            d1, d2 = maximum(abs(whole - whole1), apart), maximum(abs(whole - whole2), apart + apart1)
            near = clamp(minimum(d1, d2), 1, 6)
            c = where(whole > pads - 3, 2 + maximum(pads - 1 - whole, 0), 5 * near + where(d2 < d1, kind2, kind1))
            flags = symbol("flags", where(whole < 2, whole, c))
            split, kind, edge = is_split(flags), kind_of(flags), bit(flags, 2)

            sigma_pad = symbol("sigmaPad", flags % 16 + 16 * (near == 1))
            pad_class = width_class(sigma_pad, 10)
            sigma_time = symbol("sigmaTime", 6 * (kind + 5 * edge) + pad_class)
            s = symbol("qMax", 36 * split + 6 * pad_class + width_class(sigma_time, 12))
            q_max = self.charge(lanes, s, 0, self.usual_q_max)
            Q = size(q_max)

            c = where(edge, 81 + 2 * (whole > 32) + whole % 2 + 4 * (sigma_pad < 15), centre(sigma_pad))
            f = symbol("padFraction", c)
            is_close = (apart == 0) & (sigma_time > 17)
            g = (symbol("timeFraction", where(is_close, 81 + time // 8 % 8, centre(sigma_time))) + time * is_close) % 64

            shape = (wide(sigma_pad), wide(sigma_time), 256 * minimum(f, 64 - f), 256 * minimum(g, 64 - g))
            r = predict("ratio", *(8192 * bit(flags, i) for i in (0, 1, 3)), *shape)
            s = symbol("qTot", 20 * (clamp(Q + 512 >> 10, 3, 6) - 3) + r)
            q_tot = self.charge(lanes, s, token(q_max, self.k) - 8, self.usual_q_tot)

            new_time, new_pad = (64 * (time // 64 + ahead) + g) % 2**24, 64 * whole + f
            yield {
                **{"timeDiffU": new_time - time * self.differences, "padDiffU": new_pad - pad * self.differences},
                **{"flagsU": flags, "sigmaPadU": sigma_pad, "sigmaTimeU": sigma_time, "qMaxU": q_max, "qTotU": q_tot},
            }
            time, pad = new_time, new_pad
            whole1, whole2, kind1, kind2, apart1 = whole, whole1, kind, kind1, apart


def decode_raw(data):
    n_entries = dict(zip(FIELDS, (N_ROWS, *struct.unpack_from("<3I", data, 4))))
    assert not any(data[:4] + data[16:BODY]), "a raw frame has no parameters, tables or statistics"
    columns, at = {}, BODY
    for name, (stream, n_bytes) in COLUMNS.items():
        n = n_entries[stream] - n_entries["tracks"] * (name in ONLY_OF_LATER_CLUSTERS)
        columns[name] = np.frombuffer(data, f"<u{n_bytes}", n, at)
        at += n * n_bytes
    assert data[at:-8] == bytes(-at % 8), "zeros after the columns"
    return columns


def decode_blocks(head, data):
    columns = {name: np.zeros(0, f"<u{n_bytes}") for name, (_, n_bytes) in COLUMNS.items()}
    at = head.size
    for stream, entries in head.index.items():
        counts = {"attached": columns["nTrackClusters"], "unattached": columns["nSliceRowClusters"]}.get(stream)
        for block in range(len(entries)):
            span = head.span(stream, block)
            assert span.start == at, "the blocks lie end to end"
            at = span.stop
            for name, values in head.decode_block(data, stream, block, counts).items():
                columns[name] = np.append(columns[name], values)
    assert data[at:-8] == bytes(64), "zeros after the blocks"
    return columns


def decode(data):
    """The 23 columns, from the bytes of a dataset `ans`."""
    assert len(data) % 8 == 0 and is_followed_by_checksum(data, len(data) - 8), "the frame's checksum"
    return decode_raw(data) if data[0] == 0 else decode_blocks(Head(data), data)
