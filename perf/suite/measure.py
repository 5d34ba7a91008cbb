"""Runs the benchmark program and the executable."""

from __future__ import annotations

import importlib.util
import json
import lzma
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .python_reading import time_iterate, time_selection
from .results import Part, Peak, Restart, Usage, read_google_benchmark
from .skimming import skim_commands
from .threads import watch

TIMED_PARTS = ("codec", "device", "finder", "stages", "sizes", "scan", "sorts", "peers", "commands", "cores")
SLOW_PARTS = ("finder", "sizes", "commands", "cores")
CONTEXT = ("compiler", "back_end", "device", "kokkos", "base_clusters")
ENCODINGS = ("columns", "ans")
FRAME_COUNTS = (5, 100)
SMALL_FRAME = 500_000
# Enough for the start of the launcher and of each rank not to count.
RANK_FILES = 128
IN_PARTS = "commands/compress_parts"
BIG_FILE_FRAMES = 60
FRAMES_A_PART = 3
KILL_AT = 0.7
SMALL_FRAMES = "commands/small_frames"
MANY_FRAMES = 200
MANY_FRAMES_CLUSTERS = 100_000
# Of the base frame's size. More would be cut into parts.
MOST_BASE_FRAMES = 96
CTF_SAMPLE, CTF_SAMPLE_CLUSTERS = "ans1-pp.root", 438_448
PYTHON_LOOP = "import sys, tpczip; print(sum(len(frame.clusters()) for frame in tpczip.open(sys.argv[1]).values()))"


@dataclass
class Settings:
    """What is measured. Two runs can be compared if these agree."""

    input: str | None = None
    ctf: str | None = None
    clusters: int = 2_000_000
    copies: int = 10
    sizes: list[int] = field(default_factory=lambda: [100_000, 2_000_000, 7_000_000, 108_000_000])
    device_sizes: list[int] = field(default_factory=lambda: [2_000_000, 20_000_000, 108_000_000])
    threads: list[int] = field(default_factory=list)
    stream_length: int = 1 << 26
    kernels: str = "auto"
    repetitions: int = 9

    def slow_repetitions(self) -> int:
        return (self.repetitions + 2) // 3


@dataclass
class Bench:
    settings: Settings
    programs: Path
    scratch: Path
    launcher: list[str]
    plant: str | None = None
    context: dict[str, str] = field(default_factory=dict)

    def time_part(self, name: str, pattern: str = ".") -> Part:
        """Times the cases of a part that match, interleaved with its yardsticks."""
        settings, report = self.settings, self.scratch / "report.json"
        commands = self._commands(pattern) if name == "commands" else {}
        threaded = self._threaded_commands(pattern) if name == "cores" else {}
        for case, (clusters, output, command) in threaded.items():
            commands[case] = (clusters, f"{shlex.join(['rm', '-f', str(output)])} && {shlex.join(command)}")
        threads = {"stages": [1], "commands": settings.threads[:2]}.get(name, settings.threads)
        repetitions = settings.slow_repetitions() if name in SLOW_PARTS else settings.repetitions
        sizes = settings.device_sizes if name == "device" else settings.sizes
        arguments = [
            *("measure", "commands" if name == "cores" else name),
            *("--kernels", settings.kernels, "--stream-length", settings.stream_length),
            *("--copies", *sorted({1, settings.copies}), "--sizes", *sizes, "--threads", *threads),
            *(word for case, (_, line) in commands.items() for word in ("--commands", case, line)),
            *(["--ctf", settings.ctf] if settings.ctf else []),
            *(["--plant", self.plant] if self.plant else []),
            f"--benchmark_filter=^yardstick/|{pattern}",
            f"--benchmark_repetitions={repetitions}",
            "--benchmark_enable_random_interleaving=true",
            f"--benchmark_out={report}",
        ]
        self._call_program(arguments)
        data = json.loads(report.read_text(encoding="utf-8"))
        self.context = {key: data["context"][key] for key in CONTEXT}
        part = read_google_benchmark(data)
        for case in part.keys() & commands.keys():
            part[case].items = commands[case][0]
        for case, (_, output, command) in threaded.items():
            for _ in range(repetitions if case.endswith("/threads:2") else 0):
                output.unlink(missing_ok=True)
                for share, value in asdict(watch(command, 2)).items():
                    part[case].counters.setdefault(share, []).append(value)
        return part

    def peak_memory(self) -> dict[str, Peak]:
        """The peaks of whole commands: on the largest frame, and on files of few and of many small ones."""
        largest = max(self.settings.sizes)
        small = min(SMALL_FRAME, max(largest // 10, 1))
        files = {"largest": (largest, 1), **{f"frames:{count}": (small, count) for count in FRAME_COUNTS}}
        peaks = {}
        for label, (size, frames) in files.items():
            source, clusters = self._write("memory.h5", size, frames)
            for encoding in ENCODINGS:
                packed, unpacked = self.scratch / "memory-packed.h5", self.scratch / "memory-unpacked.h5"
                for task, paths in (("compress", (source, packed)), ("decompress", (packed, unpacked))):
                    # More threads would take more of the many frames at once than the few can give.
                    peak = peak_resident_bytes(self._tpczip(task, *paths, encoding, 2 if frames > 1 else None))
                    peaks[f"memory/{task}_{encoding}/{label}"] = Peak(clusters, peak)
        return peaks

    def output_bytes(self) -> dict[str, int]:
        """The size of the base frame's file in each encoding."""
        source, _ = self._write("sized.h5", int(self.describe()["base_clusters"]))
        packed, sizes = self.scratch / "sized-packed.h5", {}
        for encoding in ENCODINGS:
            subprocess.run(self._tpczip("compress", source, packed, encoding), check=True)
            sizes[f"output/{encoding}"] = packed.stat().st_size
        return sizes

    def restarts(self) -> list[Restart]:
        """Timed from here, since the benchmark program cannot leave the killed run out of a sample."""
        output = self.scratch / "restart" / "big.h5"
        command = [*one_core(), *self._big_file_job(output)[1]]
        return [time_restart(command, output) for _ in range(self.settings.slow_repetitions())]

    def python_reading(self) -> dict[str, Usage]:
        """A selection of the repeated frame, and a loop over many files of the base frame. It needs the package."""
        if not importlib.util.find_spec("numpy"):
            return {}
        executable, base = self.programs / "tpczip", int(self.describe()["base_clusters"])
        archives: list[Path] = []
        for copies in (self.settings.copies, 1):
            archives.append(self.scratch / f"python-{len(archives)}.h5")
            source, _ = self._write("python.h5", base * copies)
            subprocess.run(self._tpczip("compress", source, archives[-1], "ans"), check=True)
        repetitions = self.settings.slow_repetitions()
        selection = time_selection(executable, archives[0], repetitions)
        return selection | time_iterate(executable, archives[1], self.scratch, repetitions)

    def describe(self) -> dict[str, str]:
        """The compiler, the back end and its device, Kokkos' version, and the size of the base frame."""
        if not self.context:
            self.time_part("peers", "^$")
        return self.context

    def _call_program(self, arguments: list[object]) -> str:
        base = ["--input", self.settings.input] if self.settings.input else ["--clusters", self.settings.clusters]
        command = [str(word) for word in (self.programs / "tpczip_perf", *base, *arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"tpczip_perf ended with status {result.returncode}:\n{result.stderr[-2000:]}")
        return result.stdout

    def _write(self, name: str, size: int, frames: int = 1) -> tuple[Path, int]:
        path = self.scratch / name
        return path, int(self._call_program(["write", path, "--about", size, "--frames", frames]))

    def _tpczip(self, task: str, source: Path, target: Path, encoding: str, threads: int | None = None) -> list[str]:
        command = [str(self.programs / "tpczip"), task, str(source), "-o", str(target), "--overwrite", "--quiet"]
        command += ["--set", f"execution.kernels={self.settings.kernels}"]
        command += ["--lossy", "--set", f"storage.encoding={encoding}"] if task == "compress" else []
        return command + (["--threads", str(threads)] if threads else [])

    def _big_file_job(self, output: Path) -> tuple[int, list[str]]:
        """The clusters and the command. The frames have half the base frame's size, which makes them simulated."""
        source, clusters = self._write("big.h5", max(int(self.describe()["base_clusters"]) // 2, 1), BIG_FILE_FRAMES)
        command = [str(self.programs / "tpczip"), "compress", str(source), "-o", str(output), "--archive", "--quiet"]
        command += ["--lossy", "--threads", "1", "--set", f"execution.kernels={self.settings.kernels}"]
        return BIG_FILE_FRAMES * clusters, [*command, "--set", f"execution.part_clusters={FRAMES_A_PART * clusters}"]

    def _on_ranks(self, name: str, clusters: int, command: list[str]) -> dict[str, tuple[int, str]]:
        return {f"{name}/ranks:{n}": (clusters, shlex.join([*self.launcher, str(n), *command])) for n in (1, 2)}

    def _small_frames(self) -> dict[str, tuple[int, str]]:
        """A loop in Python beside `decompress`, on the sample of many small frames that lies beside the CTF file."""
        packed, path = Path(self.settings.ctf or "").parent / "small-frames.root.xz", self.scratch / "small-frames.root"
        if not packed.exists() or not importlib.util.find_spec("numpy"):
            return {}
        path.write_bytes(lzma.decompress(packed.read_bytes()))
        package, executable = Path(__file__).resolve().parents[2] / "analysis/src", self.programs / "tpczip"
        loop = ["env", f"PYTHONPATH={package}", f"TPCZIP_EXECUTABLE={executable}", sys.executable, "-c", PYTHON_LOOP]
        clusters = int(subprocess.check_output([*loop, str(path)]))
        return {
            f"{SMALL_FRAMES}/python": (clusters, f"{shlex.join([*loop, str(path)])} > /dev/null"),
            f"{SMALL_FRAMES}/decompress": (
                clusters,
                shlex.join(self._tpczip("decompress", path, self.scratch / "out.h5", "")),
            ),
        }

    def _ctf_of_many_frames(self, clusters: int) -> tuple[Path, int] | None:
        """The sample's entry, repeated, so that the payloads are O2's own."""
        sample, path = Path(self.settings.ctf or ""), self.scratch / "many.root"
        if sample.name != CTF_SAMPLE or not all(map(importlib.util.find_spec, ("lz4", "xxhash"))):
            return None
        repeated = runpy.run_path(str(Path(__file__).resolve().parents[2] / "tests/app/root_files.py"))["repeated"]
        entries = max(2 * clusters // CTF_SAMPLE_CLUSTERS, 2)
        path.write_bytes(repeated(sample.read_bytes(), entries))
        return path, entries * CTF_SAMPLE_CLUSTERS

    def _threaded_commands(self, pattern: str) -> dict[str, tuple[int, Path, list[str]]]:
        """For each case that matches, its clusters, its output and its command."""
        small = min(MANY_FRAMES_CLUSTERS, *self.settings.sizes)
        many = MANY_FRAMES * small // MANY_FRAMES_CLUSTERS
        base_frames = min(4 * max(self.settings.threads), MOST_BASE_FRAMES)
        chains: dict[str, tuple[Path, int, tuple[str, ...]]] = {}
        for label, size, frames in (("small", small, many), ("base", self.describe()["base_clusters"], base_frames)):
            source, clusters = self._write(f"{label}-frames.h5", int(size), max(frames, 1))
            chains[label] = (source, frames * clusters, ("compress", "decompress", "repack"))
        if ctf := self._ctf_of_many_frames(many * small):
            chains["ctf"] = (*ctf, ("import", "export"))
        cases = {}
        for label, (source, clusters, tasks) in chains.items():
            archive = self.scratch / f"{label}-archive.h5"
            subprocess.run(self._tpczip(tasks[0], source, archive, "ans"), check=True)
            for task in tasks:
                output = self.scratch / ("out.root" if task == "export" else "out.h5")
                for threads in self.settings.threads:
                    command = self._tpczip(task, source if task == tasks[0] else archive, output, "ans", threads)
                    command += ["--encoding", "columns"] if task == "repack" else []
                    cases[f"cores/{task}/{label}/threads:{threads}"] = (clusters, output, command)
        return {name: case for name, case in cases.items() if re.search(pattern, name)}

    def _commands(self, pattern: str) -> dict[str, tuple[int, str]]:
        """For each case that matches, its clusters and its shell line."""
        source, clusters = self._write("repeated.h5", int(self.describe()["base_clusters"]) * self.settings.copies)
        commands = self._small_frames()
        for encoding in ENCODINGS:
            packed = self.scratch / f"{encoding}.h5"
            subprocess.run(self._tpczip("compress", source, packed, encoding), check=True)
            for task, path in (("compress", source), ("decompress", packed)):
                command = self._tpczip(task, path, self.scratch / f"out-{task}.h5", encoding, 1)
                commands[f"commands/{task}_{encoding}/threads:1"] = (clusters, shlex.join([*one_core(), *command]))
                if encoding == "ans":
                    narrow = ["env", "TPCZIP_TEST_VECTOR_BITS=128", *one_core(), *command]
                    commands[f"commands/{task}_128_bits/threads:1"] = (clusters, shlex.join(narrow))
        on_one_core = skim_commands(
            lambda task, path, output: [*one_core(), *self._tpczip(task, path, output, "", 1)],
            self.scratch / "ans.h5",
            self.scratch,
        )
        commands |= {name: (clusters, shlex.join(command)) for name, command in on_one_core.items()}
        if self.launcher and 2 in self.settings.threads:
            source, clusters = self._write("base.h5", int(self.describe()["base_clusters"]))
            folder = self.scratch / "many"
            folder.mkdir(exist_ok=True)
            for index in range(RANK_FILES):
                (folder / f"{index}.h5").unlink(missing_ok=True)
                os.link(source, folder / f"{index}.h5")
            command = self._tpczip("compress", folder, self.scratch / "many-out", "ans", 1)
            commands |= self._on_ranks("commands/compress_ans", RANK_FILES * clusters, command)
            clusters, command = self._big_file_job(self.scratch / "big-out.h5")
            commands |= self._on_ranks(IN_PARTS, clusters, [*command, "--overwrite"])
        return {name: command for name, command in commands.items() if re.search(pattern, name)}


def one_core() -> list[str]:
    """Otherwise the thread that reads and writes would have a core of its own."""
    return ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]


def seconds_of(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, check=True)
    return time.monotonic() - start


def time_restart(command: list[str], output: Path) -> Restart:
    """The output needs a folder of its own, which is emptied so that no run finds an earlier one's work."""

    def start_afresh() -> None:
        shutil.rmtree(output.parent, ignore_errors=True)
        output.parent.mkdir()

    start_afresh()
    whole = seconds_of(command)
    start_afresh()
    with subprocess.Popen(command) as process:
        time.sleep(KILL_AT * whole)
        process.kill()
    if process.returncode > 0:
        raise RuntimeError(f"this failed: {shlex.join(command)}")
    interrupted = not output.exists()
    return Restart(whole, seconds_of(command), interrupted)


def peak_resident_bytes(command: list[str]) -> int:
    """A child starts with its parent's peak, so this is measured from here and not from the large benchmark program."""
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status != 0:
        raise RuntimeError(f"this failed: {shlex.join(command)}")
    return usage.ru_maxrss * 1024
