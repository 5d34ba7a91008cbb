"""The project's targets for speed and memory, each a ratio of figures from one run, or a rate on a named card."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from .measure import ENCODINGS, FRAME_COUNTS, IN_PARTS, KILL_AT, SMALL_FRAMES
from .python_reading import DECOMPRESS, FEW_FILES, MANY_FILES, SELECTION, WHOLE
from .results import Part, Peak, Restart, Results, Usage, in_z
from .skimming import KEPT, SKIM, SOURCES

O2_SAMPLE_CLUSTERS = 2_000_211
# O2's time a cluster on one thread, in Z: on the sample pbpb-2m.h5, and on that repeated ten times.
O2_IN_Z = {
    "compress": {"x1": 3.6, "x10": 5.1},
    "decompress": {"x1": 1.8, "x10": 3.0},
    "compress_ans": {"x1": 4.8, "x10": 6.4},
    "decompress_ans": {"x1": 3.3, "x10": 4.7},
}
# The least that is to hold on any processor, and the aim.
TIMES_O2 = {"compress": (6, 8.5), "decompress": (4, 5), "compress_ans": (4, 6), "decompress_ans": (3, 4.5)}
O2_MODEL_TIMES_O2 = 2.5
CTF_IN_Z = {"ctf_to_columns": 0.8, "columns_to_ctf": 0.9}
RECODED_OVER_KEPT = {"ctf_to_archive": 1.25, "archive_to_clusters": 1}
FINDER_IN_Z = 6
FINDER_BYTES = 24
COMMAND_IN_Z = {
    "compress_ans": 2.5,
    "compress_columns": 4.5,
    "decompress_ans": 1.5,
    "compress_128_bits": 6.4,
    "decompress_128_bits": 3.5,
}
SKIM_OVER_DECOMPRESS = 1.3
H100_BILLIONS_A_SECOND = 5
FULL_FRAME = 108_000_000
TIMES_CUB = 1.2
SCALING_SHARE = 0.85
SERIAL_PERCENT = 2
PARTS_SPEED_UP = 1.6
RERUN_SHARE = 0.5
# Below this the second core was not free, and anything would seem to scale.
QUIET_SPEED_UP = 1.5


@dataclass
class Target:
    what: str
    measured: float
    bound: float
    at_least: bool
    conclusive: bool = True

    def verdict(self) -> str:
        return "machine too busy" if not self.conclusive else "met" if self.met() else "MISSED"

    def met(self) -> bool:
        return self.measured >= self.bound if self.at_least else self.measured <= self.bound


def speed_up(part: Part, slow: str, fast: str) -> float:
    return part[slow].median() / part[fast].median()


def scaling(part: Part) -> Iterator[Target]:
    for name in part:
        one = name[:-1] + "1"
        if name.endswith(":2") and one in part and not name.startswith("yardstick/"):
            ideal = speed_up(part, "yardstick/arithmetic/threads:1", "yardstick/arithmetic/threads:2")
            gain, quiet = speed_up(part, one, name), ideal >= QUIET_SPEED_UP
            if name.startswith(IN_PARTS):
                yield Target(f"{name}: times one rank's speed, on one file", gain, PARTS_SPEED_UP, True, quiet)
            else:
                what = f"{name}: share of an arithmetic loop's speed-up of {ideal:.2f}"
                yield Target(what, gain / ideal, SCALING_SHARE, True, quiet)


def cores(part: Part) -> Iterator[Target]:
    for command in ("compress/small", "decompress/small", "import/ctf"):
        if (name := f"cores/{command}/threads:2") in part:
            serial = 100 * statistics.median(part[name].counters["serial"])
            yield Target(f"{name}: per cent of the work that is serial", serial, SERIAL_PERCENT, False)
    yield from scaling(part)


def restart(restarts: list[Restart]) -> Target:
    """A job that ended before its kill leaves nothing to do, and would meet any bound."""
    interrupted = [run for run in restarts if run.interrupted]
    share = statistics.median(run.rerun / run.whole for run in interrupted or restarts)
    what = f"restart: the rerun after a kill at {KILL_AT:.0%}, over a whole run"
    return Target(what, share, RERUN_SHARE, False, conclusive=bool(interrupted))


def against_o2(part: Part) -> Iterator[Target]:
    for direction, frames in O2_IN_Z.items():
        for frame, o2 in frames.items():
            name = f"codec/{direction}/{frame}/threads:1"
            for bound in TIMES_O2[direction] if name in part else ():
                yield Target(f"{name}: times O2's speed", o2 / in_z(part, name), bound, True)


def o2s_data(part: Part) -> Iterator[Target]:
    for frame, o2 in O2_IN_Z["decompress"].items():
        if (name := f"codec/decompress_o2/{frame}/threads:1") in part:
            yield Target(f"{name}: times O2's speed", o2 / in_z(part, name), O2_MODEL_TIMES_O2, True)
    for direction, bound in CTF_IN_Z.items():
        if (name := f"codec/{direction}/threads:1") in part:
            yield Target(f"{name}: Z a cluster", in_z(part, name), bound, False)
    for step, bound in RECODED_OVER_KEPT.items():
        if (name := f"codec/{step}/recoded/threads:1") in part and (kept := name.replace("recoded", "kept")) in part:
            yield Target(f"{name}: times the time with O2's residuals", speed_up(part, name, kept), bound, False)


def refit(part: Part) -> Iterator[Target]:
    for name in part:
        if name.startswith("codec/refit/") and (decode := name.replace("refit", "decompress_ans")) in part:
            yield Target(f"{name}: times the time of decompress_ans", speed_up(part, name, decode), 1, False)


def finder(part: Part) -> Iterator[Target]:
    for on in part:
        off = on.replace("/on/", "/off/")
        if on != off and off in part:
            yield Target(f"{on}: more Z a cluster", in_z(part, on) - in_z(part, off), FINDER_IN_Z, False)
            more = part[on].counters["peak_bytes"][0] - part[off].counters["peak_bytes"][0]
            yield Target(f"{on}: more bytes a cluster", more / part[on].items, FINDER_BYTES, False)
    yield from scaling(part)


def whole_commands(part: Part) -> Iterator[Target]:
    for command, bound in COMMAND_IN_Z.items():
        name = f"commands/{command}/threads:1"
        if name in part:
            yield Target(f"{name}: Z a cluster, file to file", in_z(part, name), bound, False)
    if (loop := f"{SMALL_FRAMES}/python") in part and (command := f"{SMALL_FRAMES}/decompress") in part:
        yield Target(f"{loop}: times the time of decompress", speed_up(part, loop, command), 2, False)


def skims(part: Part) -> Iterator[Target]:
    for source in SOURCES:
        for name in (f"{SKIM}/{source}/{kept}" for kept in KEPT):
            if name in part and (whole := f"{SKIM}/{source}/decompress") in part:
                ratio = speed_up(part, name, whole)
                yield Target(f"{name}: times the time of decompress", ratio, SKIM_OVER_DECOMPRESS, False)
    if (many := f"{SKIM}/ctf/many_windows") in part and (few := f"{SKIM}/ctf/few_windows") in part:
        more = (part[many].median() - part[few].median()) * part[few].items
        yield Target(f"{many}: more seconds than with a few", more, 1, False)


def long_frames(part: Part, sizes: list[int]) -> Iterator[Target]:
    for direction in O2_IN_Z if len(sizes) > 1 else ():
        long, short = (f"sizes/{direction}/{size}/threads:1" for size in sorted(sizes, reverse=True)[:2])
        if long in part and short in part:
            what = f"sizes/{direction}: time a cluster at {part[long].items:,.0f} over that at {part[short].items:,.0f}"
            yield Target(what, speed_up(part, long, short), 1.3, False)


def scan(part: Part) -> Iterator[Target]:
    ours, kokkos, copy = "scan/single_pass/threads:2", "scan/parallel_scan/threads:2", "yardstick/memcpy/threads:2"
    if ours in part and kokkos in part:
        yield Target(f"{ours}: times parallel_scan's speed", speed_up(part, kokkos, ours), 1.5, True)
    if ours in part:
        bytes_an_item = part[copy].items / part[ours].items
        yield Target(f"{ours}: times memcpy's time", speed_up(part, ours, copy) / bytes_an_item, 2, False)
    if (plain := "scan/exclusive_sum/threads:2") in part:
        bytes_an_item = part[copy].items / part[plain].items
        yield Target(f"{plain}: times memcpy's time", speed_up(part, plain, copy) / bytes_an_item, 1.4, False)
    if (plain := "scan/exclusive_sum/threads:1") in part and (cub := "scan/cub/threads:1") in part:
        yield Target(f"{plain}: times CUB's time", speed_up(part, plain, cub), TIMES_CUB, False)


def on_h100(part: Part) -> Iterator[Target]:
    for name in (f"device/{direction}/{FULL_FRAME}" for direction in ("compress_ans", "decompress_ans")):
        if name in part:
            yield Target(f"{name}: billion clusters a second", 1e-9 / part[name].median(), H100_BILLIONS_A_SECOND, True)


def memory(peaks: dict[str, Peak]) -> Iterator[Target]:
    few, many = FRAME_COUNTS
    for name in (f"memory/{task}_{encoding}" for task in ("compress", "decompress") for encoding in ENCODINGS):
        peak = peaks[f"{name}/largest"]
        yield Target(f"{name}: peak bytes a cluster at {peak.clusters:,}", peak.bytes / peak.clusters, 38, False)
        growth = peaks[f"{name}/frames:{many}"].bytes / peaks[f"{name}/frames:{few}"].bytes
        yield Target(f"{name}: peak over {many} frames, over that over {few}", growth, 1.1, False)


def in_python(usages: dict[str, Usage]) -> Iterator[Target]:
    part, whole, many = usages[SELECTION], usages[WHOLE], usages[MANY_FILES]
    yield Target(f"{SELECTION}: share of the whole frame's time", part.seconds / whole.seconds, 0.25, False)
    yield Target(f"{SELECTION}: share of the whole frame's memory", part.bytes / whole.bytes, 0.25, False)
    yield Target(f"{MANY_FILES}: times the time of decompress", many.seconds / usages[DECOMPRESS].seconds, 1.2, False)
    yield Target(f"{MANY_FILES}: peak over that of {FEW_FILES}", many.bytes / usages[FEW_FILES].bytes, 1.1, False)


def all_targets(results: Results) -> list[Target]:
    """Those whose cases were run."""
    codec, commands = results.parts.get("codec", {}), results.parts.get("commands", {})
    return [
        *against_o2(codec),
        *o2s_data(codec),
        *refit(codec),
        *scaling(codec),
        *finder(results.parts.get("finder", {})),
        *whole_commands(commands),
        *skims(commands),
        *scaling(commands),
        *cores(results.parts.get("cores", {})),
        *([restart(results.restarts)] if results.restarts else ()),
        *long_frames(results.parts.get("sizes", {}), results.settings["sizes"]),
        *scan(results.parts.get("scan", {})),
        *(on_h100(results.parts.get("device", {})) if "H100" in results.context.get("device", "") else ()),
        *(memory(results.memory) if results.memory else ()),
        *(in_python(results.python) if results.python else ()),
    ]
