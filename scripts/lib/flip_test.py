"""Gives tpczip many small files, each with one flipped bit, in three campaigns.

Archives of both encodings, with extra/ and attributes, are decompressed, and a recoded one is also repacked to O2's
columns: each must give an error that names it, or exactly the right output. Frozen archives of CTF files are
decompressed and exported, with the same demand. Copies of an input as h5py writes it by default are compressed from one
folder: each must end as done, with an output that verifies, or as failed by name. A hang is a fault. Each fault is
named, and gives status 1.
"""

from __future__ import annotations

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np

ENCODINGS = ("columns", "ans")
CLUSTERS = 200
# Enough for recoding to pay.
CLUSTERS_FROM_O2 = 8000
DECOMPRESS = ["decompress", "--with-tracks"]
TASKS_OF_RECODED = (DECOMPRESS, ["repack", "--encoding=columns"])
RECODED_METHOD = 3
FROZEN = Path(__file__).resolve().parents[2] / "tests/core/frozen"
CTF_ARCHIVES = ("ctf-mixed.h5", "ctf-small.h5")
ARCHIVES_IN_A_RUN = 1000
POLL_SECONDS = 0.1
# An undamaged copy goes with the others, or a program that refuses everything would pass.
SOUND = "sound.h5"
SOURCE_RECORD = ("/@sourceTime", "/@sourceHash", "/@sourceStamp")


def parse_arguments() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[2] / "build/release/bin/tpczip"
    parser = argparse.ArgumentParser(prog="flip-test", description=__doc__)
    parser.add_argument("--archives", type=int, default=20_000, help="flipped archives; default: %(default)s")
    parser.add_argument("--ctf-archives", type=int, help="flipped CTF archives; default: a fifth of --archives")
    parser.add_argument("--inputs", type=int, default=3000, help="flipped inputs; default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--timeout", type=float, default=30, help="seconds for one file; default: %(default)s")
    parser.add_argument("--tpczip", default=str(built), help="the executable; default: the release build")
    parser.add_argument("--folder", help="where the scratch folder goes; default: the system's")
    parser.add_argument("--keep", type=Path, help="a folder that gets each file which shows a fault")
    options = parser.parse_args()
    if options.ctf_archives is None:
        options.ctf_archives = options.archives // 5
    if min(options.archives, options.ctf_archives, options.inputs) < 0 or options.timeout <= 0:
        parser.error("the counts must not be negative, and the timeout must be positive")
    if not shutil.which(options.tpczip):
        parser.error(f"{options.tpczip} is no executable: run scripts/build, or give --tpczip")
    return options


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"flip-test: {fault}")


def add_own_data(owner: h5py.Group, datasets: int) -> None:
    """Over eight links or attributes make HDF5 continue a header, or move them to a heap."""
    owner.attrs.update(shift="night", run=544_013, gains=[0.5, 1.5], good=True)
    extra = owner.create_group("extra")
    extra.attrs["origin"] = "calibration"
    extra["notes"] = ["a", "bc"]
    extra["table"] = np.array([(1, 2.5), (3, 4.5)], [("n", "i2"), ("x", "f4")])
    extra.create_dataset("nested/packed", data=np.arange(40, dtype="u2"), chunks=(20,), compression="gzip")
    for index in range(datasets):
        extra[f"x{index}"] = np.arange(1, 4 + index, dtype=("u1", "i4", "f8")[index % 3])
        extra[f"x{index}"].attrs["unit"] = ("cm", 10, 0.1)[index % 3]
    extra["table"].attrs.update({f"limit{index}": index for index in range(datasets)})


def write_input(simulated: Path, path: Path) -> None:
    """Mostly metadata: one frame has `sector` and `row`, and the other a deflated `nClusters`."""
    with h5py.File(simulated) as source, h5py.File(path, "w") as file:
        file.attrs.update(format="tpczip.clusters", version=1)
        for name, frame in source["frames"].items():
            copy = file.create_group(f"frames/{name}")
            copy.attrs.update(frame.attrs)
            for group in frame.values():
                for column in group.values():
                    if not column.name.endswith("nClusters"):
                        file[column.name] = column[()]
        counts = source["frames/tf0/clusters/nClusters"][()]
        rows = np.repeat(np.arange(counts.size), counts.ravel())
        file["frames/tf0/clusters/sector"] = (rows // counts.shape[1]).astype("u1")
        file["frames/tf0/clusters/row"] = (rows % counts.shape[1]).astype("u1")
        name = "frames/tf1/clusters/nClusters"
        file.create_dataset(name, data=source[name][()], compression="gzip")
        add_own_data(file, datasets=1)
        add_own_data(file["frames/tf0"], datasets=9)
        file["frames/tf1"].attrs["shift"] = "day"


def exactly(values: Any) -> object:
    array = np.asarray(values)
    return array.dtype, array.shape, array.tolist() if array.dtype.hasobject else array.tobytes()


def contents(path: Path) -> dict[str, object]:
    """Every group, dataset and attribute, but for those that describe the bytes of the file's own input."""
    found: dict[str, object] = {}

    def take(name: str, item: h5py.HLObject) -> None:
        found[name] = exactly(item[()]) if isinstance(item, h5py.Dataset) else "group"
        found.update({f"{name}@{key}": exactly(value) for key, value in item.attrs.items()})

    with h5py.File(path) as file:
        take("/", file)
        file.visititems(take)
    return {name: value for name, value in found.items() if name not in SOURCE_RECORD}


def differences(path: Path, right: dict[str, object]) -> str:
    try:
        found = contents(path)
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        return f"the output cannot be read: {error}"
    wrong = sorted(name for name in found.keys() | right.keys() if found.get(name) != right.get(name))
    return f"the output is wrong in {', '.join(wrong[:5])}" if wrong else ""


def write_copies(original: Path, bits: Iterable[int], folder: Path) -> None:
    folder.mkdir()
    shutil.copy(original, folder / SOUND)
    sound = original.read_bytes()
    for bit in bits:
        damaged = bytearray(sound)
        damaged[bit // 8] ^= 1 << bit % 8
        (folder / f"{original.stem}-byte{bit // 8}-bit{bit % 8}.h5").write_bytes(damaged)


@dataclass
class Run:
    errors: dict[str, str | None]  # For each file that has ended. None if it is done.
    messages: str
    status: int | None  # None after a hang.
    is_whole: bool

    def ending(self) -> str:
        last = self.messages.strip().rpartition("\n")[2]
        return "hangs" if self.status is None else f"ends the run with status {self.status} ({last})"


class Campaigns:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.copies = scratch / "in"
        self.outputs = scratch / "out"
        self.tally: Counter[str] = Counter()
        self.faults = 0
        self.input = scratch / "input.h5"
        self.prepare("simulate", "-o", scratch / "simulated.h5", f"--clusters={CLUSTERS}", "--frames=2")
        write_input(scratch / "simulated.h5", self.input)

    def command(self, *words: str | Path) -> list[str | Path]:
        return [self.options.tpczip, *words, "-q", "--threads=1"]

    def prepare(self, *words: str | Path) -> None:
        done = subprocess.run(self.command(*words), capture_output=True, text=True, check=False)
        require(done.returncode == 0, f"{words[0]} fails without any damage: {done.stderr.strip()}")

    def choose_bits(self, original: Path, count: int) -> list[int]:
        bits = range(8 * original.stat().st_size)
        require(count <= len(bits), f"{original.name} has only {len(bits)} bits")
        return random.Random(f"{self.options.seed} {original.name}").sample(bits, count)

    def fault(self, name: str, what: str) -> None:
        self.faults += 1
        self.tally["faults"] += 1
        print(f"flip-test: {name}: {what}", file=sys.stderr)
        if self.options.keep and (self.copies / name).exists():
            self.options.keep.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.copies / name, self.options.keep)

    def await_end(self, process: subprocess.Popen[bytes], report: Path) -> int | None:
        """The report changes as files end. Polls are counted, so time spent suspended is not taken for a hang."""
        seen, silence = 0, 0.0
        while silence < self.options.timeout:
            try:
                return process.wait(POLL_SECONDS)
            except subprocess.TimeoutExpired:
                changed = report.stat().st_mtime_ns if report.exists() else 0
                seen, silence = changed, silence + POLL_SECONDS if changed == seen else 0.0
        return None

    def run(self, *words: str | Path) -> Run:
        report, log = self.scratch / "report.json", self.scratch / "log"
        report.unlink(missing_ok=True)
        command = self.command(*words, f"--report={report}")
        with log.open("wb") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as process:
            try:
                status = self.await_end(process, report)
            finally:
                process.kill()
        files = json.loads(report.read_bytes())["files"] if report.exists() else []
        errors = {Path(f["input"]).name: f["error"] or "" if f["status"] == "failed" else None for f in files}
        is_whole = bool(files) and status == any(error is not None for error in errors.values())
        return Run(errors, log.read_text(errors="replace"), status, is_whole)

    def run_to_the_end(self, folder: Path, *words: str | Path) -> Run:
        """Runs a job again as long as that gets further. A file that holds it up is a fault, and is taken out."""
        fewest_left = None
        while True:
            run = self.run(*words, folder)
            left = sorted(path for path in folder.glob("*.h5") if path.name not in run.errors)
            if run.is_whole and not left:
                return run
            if run.status is not None and (fewest_left is None or len(left) < fewest_left):
                fewest_left = len(left)
                continue
            for path in left:
                alone = self.run(*words, path)
                if not alone.is_whole:
                    require(path.name != SOUND, f"an undamaged file {alone.ending()}")
                    self.fault(path.name, f"{words[0]} {alone.ending()}")
                    path.unlink()
                    break
            else:
                sys.exit(f"flip-test: a folder {run.ending()}, although none of the {len(left)} files left does alone")

    def try_copies(self, task: list[str], judge_outputs: Callable[[list[str]], dict[str, str]]) -> None:
        """`judge_outputs` gives the fault, if any, of each output that is said to be done."""
        run = self.run_to_the_end(self.copies, *task, f"-o{self.outputs}/")
        require(run.errors[SOUND] is None, f"an undamaged file is refused: {run.errors[SOUND]}")
        done = [name for name, error in run.errors.items() if error is None]
        written = {path.name for path in self.outputs.iterdir()}
        for name in sorted(written - run.errors.keys()):
            self.fault(name, "is left among the outputs")
            (self.outputs / name).unlink()
        faults = judge_outputs([name for name in done if name in written])
        for name, error in run.errors.items():
            if error is None:
                fault = faults[name] if name in written else "is done, but has no output"
            elif name not in error or name not in run.messages:
                fault = f"fails, but is not named: {error}"
            else:
                fault = "fails, but has an output" if name in written else ""
            if fault:
                self.fault(name, fault)
            elif name != SOUND:
                self.tally["done" if error is None else "failed"] += 1
                self.tally["crashes"] += "killed the process" in (error or "")
        shutil.rmtree(self.copies)
        shutil.rmtree(self.outputs)

    def flip_archives(self, encoding: str, count: int) -> None:
        archive = self.scratch / f"{encoding}.h5"
        self.prepare("compress", "--lossy", self.input, "-o", archive, f"--encoding={encoding}")
        right = self.right_output(DECOMPRESS, archive)
        own = {name: value for name, value in contents(self.input).items() if "extra" in name}
        # String attributes come back with a fixed length, so only the datasets' values can be compared.
        is_kept = [name in right and ("@" in name or right[name] == value) for name, value in own.items()]
        require(all(is_kept), "extra/ changes without any damage")
        self.flip(DECOMPRESS, archive, right, count)

    def flip_recoded(self, task: list[str], count: int) -> None:
        archive = self.scratch / f"recoded-for-{task[0]}.h5"
        clusters, of_o2, buffer = (archive.with_suffix(end) for end in (".clusters.h5", ".o2.h5", ".o2bin"))
        self.prepare("simulate", "-o", clusters, f"--clusters={CLUSTERS_FROM_O2}")
        self.prepare("compress", "--lossy", clusters, "-o", of_o2, "--set=compression.model=o2")
        self.prepare("export", of_o2, "-o", buffer)
        self.prepare("import", buffer, "-o", archive, "--archive", "--find-tracks")
        with h5py.File(archive) as file:
            require(file["frames/tf0/ans"][0] == RECODED_METHOD, "import does not recode a sound frame")
        self.flip(task, archive, self.right_output(task, archive), count)

    def right_output(self, task: list[str], archive: Path) -> dict[str, object]:
        output = archive.with_suffix(".right.h5")
        self.prepare(*task, archive, "-o", output)
        return contents(output)

    def flip(self, task: list[str], archive: Path, right: dict[str, object], count: int) -> None:
        bits = self.choose_bits(archive, count)
        for first in range(0, count, ARCHIVES_IN_A_RUN):
            write_copies(archive, bits[first : first + ARCHIVES_IN_A_RUN], self.copies)
            self.try_copies(task, lambda names: {name: differences(self.outputs / name, right) for name in names})

    def flip_ctf_archive(self, archive: Path, count: int) -> None:
        """Every other copy is exported, alone, since all would restore a file of one name."""
        decoded, restored = self.scratch / f"{archive.stem}-decoded.h5", self.scratch / "restored.root"
        self.prepare("decompress", archive, "-o", decoded)
        self.prepare("export", archive, "-o", restored)
        right, original = contents(decoded), restored.read_bytes()
        bits = self.choose_bits(archive, count)
        for first in range(0, count, ARCHIVES_IN_A_RUN):
            batch = bits[first : first + ARCHIVES_IN_A_RUN]
            write_copies(archive, batch[::2], self.copies)
            self.try_copies(["decompress"], lambda names: {n: differences(self.outputs / n, right) for n in names})
            write_copies(archive, batch[1::2], self.copies)
            for path in sorted(self.copies.iterdir()):
                restored.unlink(missing_ok=True)
                self.judge_export(path, restored, original)
            shutil.rmtree(self.copies)
        restored.unlink(missing_ok=True)

    def judge_export(self, path: Path, restored: Path, original: bytes) -> None:
        run = self.run("export", path, "-o", restored)
        error = run.errors.get(path.name)
        require(path.name != SOUND or run.status == 0, f"an undamaged file {run.ending()}")
        if not run.is_whole:
            self.fault(path.name, f"export {run.ending()}")
        elif (restored.read_bytes() if restored.exists() else None) != (original if error is None else None):
            self.fault(path.name, "the restored file is wrong")
        elif error is not None and path.name not in run.messages:
            self.fault(path.name, f"fails, but is not named: {error}")
        elif path.name != SOUND:
            self.tally["done" if error is None else "failed"] += 1
            self.tally["crashes"] += "killed the process" in (error or "")

    def verify_outputs(self, names: list[str]) -> dict[str, str]:
        errors = self.run_to_the_end(self.outputs, "verify").errors
        causes = {name: errors.get(name, "verify does not end") for name in names}
        return {
            name: "" if cause is None else f"is done, but its output fails: {cause}" for name, cause in causes.items()
        }

    def flip_inputs(self, count: int) -> None:
        write_copies(self.input, self.choose_bits(self.input, count), self.copies)
        self.try_copies(["compress", "--lossy"], self.verify_outputs)

    def summarise(self, what: str, done: str, start: float) -> None:
        tally, self.tally = self.tally, Counter()
        seconds = time.monotonic() - start
        print(
            f"{what}: {tally['done']} {done}, {tally['failed']} failed by name "
            f"({tally['crashes']} of them crashed a worker), {tally['faults']} faults, {seconds:.0f} s",
            flush=True,
        )


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="tpczip-flip-test-", dir=options.folder) as scratch:
        campaigns = Campaigns(options, Path(scratch))
        if options.archives:
            start = time.monotonic()
            kinds = [partial(campaigns.flip_archives, encoding) for encoding in ENCODINGS]
            kinds += [partial(campaigns.flip_recoded, task) for task in TASKS_OF_RECODED]
            for index, flip_kind in enumerate(kinds[: options.archives]):
                flip_kind(len(range(index, options.archives, len(kinds))))
            campaigns.summarise(f"{options.archives} flipped archives", "exactly right", start)
        if options.ctf_archives:
            start = time.monotonic()
            for index, name in enumerate(CTF_ARCHIVES):
                campaigns.flip_ctf_archive(FROZEN / name, len(range(index, options.ctf_archives, len(CTF_ARCHIVES))))
            campaigns.summarise(f"{options.ctf_archives} flipped CTF archives", "exactly right", start)
        if options.inputs:
            start = time.monotonic()
            campaigns.flip_inputs(options.inputs)
            campaigns.summarise(f"{options.inputs} flipped inputs", "done", start)
    require(campaigns.faults == 0, f"{campaigns.faults} faults with --seed={options.seed}")


if __name__ == "__main__":
    main()
