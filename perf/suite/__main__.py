"""Measures tpczip's speed and memory, and prints each target beside its figure. See docs/perf-suite.md."""

from __future__ import annotations

import argparse
import datetime
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
from dataclasses import asdict, replace
from pathlib import Path

from .compare import PASS, REGRESSION, TOO_NOISY, Comparison, check_comparable, compare
from .measure import TIMED_PARTS, Bench, Settings
from .plot import save_plot
from .results import Results, measured_cases
from .tables import print_comparison, print_results
from .targets import all_targets

PARTS = (*TIMED_PARTS, "restart", "memory", "python")
STATUS = {PASS: 0, REGRESSION: 1, TOO_NOISY: 3}
ERROR_STATUS = 2
BRIEF = Settings(clusters=20_000, sizes=[5_000, 40_000], device_sizes=[40_000], stream_length=1 << 18, repetitions=1)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    statuses = "Exit status: 0 done or pass, 1 regression, 2 error, 3 too noisy to tell."
    parser = argparse.ArgumentParser(prog="scripts/perf", description=__doc__, epilog=statuses)
    add = parser.add_argument
    add("--input", metavar="FILE", help="a cluster file, whose first frame is the base; default: simulated")
    add("--ctf", metavar="FILE", help="a CTF file to decode; default: ctf/ans1-pp.root of the shared folder, if any")
    add("--clusters", type=positive, metavar="N", help="of the simulated base frame; default: 2 million")
    add("--copies", type=positive, metavar="N", help="of the base frame in the repeated one; default: 10")
    add("--sizes", type=positive, nargs="+", metavar="N", help="clusters a frame; default: 100 thousand to 108 million")
    add("--device-sizes", type=positive, nargs="+", metavar="N", help="for device; default: 2, 20 and 108 million")
    add("--threads", type=positive, nargs="+", metavar="N", help="default: 1, 2, 4, ... and all")
    add("--kernels", choices=("auto", "host", "team"))
    add("--repetitions", type=positive, metavar="N", help="samples a case, a third of them for slow parts; default: 9")
    add("--only", nargs="+", choices=PARTS, metavar="PART", help=", ".join(PARTS))
    add("--filter", default=".", metavar="REGEX", help="only the timed cases whose name matches")
    add("--brief", action="store_true", help="tiny frames and one sample: shows only that the suite works")
    add("-o", "--output", type=Path, metavar="FILE", help="default: perf.json; the plot goes beside it")
    add("--compare", type=Path, metavar="BASE.json", help="judge time, memory and output size against this result")
    add("--plant-slowdown", metavar="TEXT", help="make cases with this in their name 30%% slower, to try --compare")
    add("--show", type=Path, metavar="FILE", help="print, plot or --compare an earlier result; measure nothing")
    add("--launcher", metavar="COMMAND", help="starts N ranks when N is appended; default: 'mpirun -n'; '' for none")
    add("--scratch", type=Path, metavar="FOLDER", help="for about 10 GB of files; default: the temporary folder")
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    add("--default-output", type=Path, default=Path("perf.json"), help=argparse.SUPPRESS)
    add("--commit", default="unknown", help=argparse.SUPPRESS)
    return parser.parse_args()


def chosen_settings(arguments: argparse.Namespace) -> Settings:
    defaults = BRIEF if arguments.brief else Settings()
    given = {key: value for key, value in vars(arguments).items() if hasattr(defaults, key) and value is not None}
    settings = replace(defaults, **given)
    cores = len(os.sched_getaffinity(0))
    threads = settings.threads or [cores, *(1 << power for power in range(cores.bit_length()))]
    return replace(settings, threads=sorted({1, *threads}))


def chosen_launcher(arguments: argparse.Namespace) -> list[str]:
    if arguments.launcher is not None:
        return shlex.split(arguments.launcher)
    version = subprocess.check_output([arguments.programs / "tpczip", "--version"], text=True)
    if not shutil.which("mpirun") or "with MPI" not in version:
        return []
    # Open MPI would refuse root, as in a container, and machines that it counts as one core.
    allowances = ["OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1"]
    return ["env", *allowances, "mpirun", "-n"]


def processor() -> str:
    name = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"), re.MULTILINE)
    return f"{name[1] if name else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def default_parts(bench: Bench, brief: bool) -> list[str]:
    """On a CPU, `device` would only repeat `sizes` and `stages`."""
    return [part for part in PARTS if part != "device" or brief or bench.describe()["device"] != "CPU"]


def measure(bench: Bench, arguments: argparse.Namespace) -> Results:
    results = Results(settings=asdict(bench.settings))
    for key in arguments.only or default_parts(bench, arguments.brief):
        print(f"measuring {key}", file=sys.stderr, flush=True)
        if key == "memory":
            results.memory = bench.peak_memory()
        elif key == "restart":
            results.restarts = bench.restarts()
        elif key == "python":
            results.python = bench.python_reading()
        elif measured_cases(part := bench.time_part(key, arguments.filter)):
            results.parts[key] = part
    if not results.parts and not results.memory and not results.restarts and not results.python:
        raise ValueError(f"no case matches {arguments.filter!r}")
    timed = [name for part in results.parts.values() for name in measured_cases(part)]
    if bench.plant and not any(bench.plant in name for name in timed):
        raise ValueError(f"no timed case has {bench.plant!r} in its name, so no slowdown was planted")
    results.output_bytes = bench.output_bytes()
    results.context = {
        "commit": arguments.commit,
        "date": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
        "processor": processor(),
        "input": bench.settings.input or "simulated",
        **bench.describe(),
    }
    return results


def show(results: Results, path: Path) -> None:
    print_results(results)
    try:
        save_plot(results, path.with_suffix(".png"))
        print(f"\nThe figures are in {path}, and their plot in {path.with_suffix('.png')}")
    except ImportError:
        print(f"\nThe figures are in {path}. Where Matplotlib is installed, --show plots them.")


def save(results: Results, path: Path, **judgement: object) -> None:
    targets = [{**asdict(target), "verdict": target.verdict()} for target in all_targets(results)]
    results.save(path, targets, **judgement)


def conclude(results: Results, comparison: Comparison, base: Path, output: Path | None) -> int:
    if output:
        save(results, output, verdict=comparison.verdict(), comparison={"base": str(base), **asdict(comparison)})
    print_comparison(comparison, str(base))
    return STATUS[comparison.verdict()]


def load_base(path: Path, settings: dict[str, object], output: Path | None) -> Results:
    base = Results.load(path)
    check_comparable(base, settings)
    if output and output.exists() and output.samefile(path):
        raise ValueError(f"{output}: the result would replace the base; choose another with -o")
    return base


def run_on_saved(arguments: argparse.Namespace) -> int:
    if arguments.plant_slowdown:
        raise ValueError("--show measures nothing, so it cannot plant a slowdown")
    results = Results.load(arguments.show)
    base = load_base(arguments.compare, results.settings, arguments.output) if arguments.compare else None
    show(results, arguments.show)
    return conclude(results, compare(base, results), arguments.compare, arguments.output) if base else 0


def run(arguments: argparse.Namespace) -> int:
    settings, output = chosen_settings(arguments), arguments.output or arguments.default_output
    base = load_base(arguments.compare, asdict(settings), output) if arguments.compare else None
    with tempfile.TemporaryDirectory(prefix="tpczip-perf-", dir=arguments.scratch) as scratch:
        launcher = chosen_launcher(arguments) if "commands" in (arguments.only or PARTS) else []
        bench = Bench(settings, arguments.programs, Path(scratch), launcher, arguments.plant_slowdown)
        results = measure(bench, arguments)
        save(results, output)
        show(results, output)
        return conclude(results, compare(base, results, bench.time_part), arguments.compare, output) if base else 0


def main() -> int:
    arguments = parse_arguments()
    try:
        return run_on_saved(arguments) if arguments.show else run(arguments)
    except (OSError, ValueError, RuntimeError, re.error, subprocess.CalledProcessError) as error:
        print(f"perf: {error}", file=sys.stderr)
    except Exception:
        # Left alone, Python would exit with 1, as for a regression.
        traceback.print_exc()
    return ERROR_STATUS


if __name__ == "__main__":
    sys.exit(main())
