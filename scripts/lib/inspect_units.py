"""Runs a checking compiler over the unity units that the preset `inspect` lists.

usage: inspect_units.py [--gpu] [--alone] [--only REGEX] --jobs N -- COMMAND...

In COMMAND, {unit} stands for the unit's file and {flags} for its include folders and definitions.
"""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNEL = re.compile(r"KOKKOS_\w*(LAMBDA|FUNCTION)|Kokkos::parallel_|KokkosSparse::")


@dataclass
class Unit:
    file: Path
    flags: list[str]
    sources: list[Path]

    def name(self) -> str:
        if len(self.sources) == 1:
            return str(self.sources[0].relative_to(ROOT))
        return f"{self.file.parents[1].stem} ({len(self.sources)} files)"

    def needs_gpu_check(self) -> bool:
        """The product's code that a GPU compiler gets, and whatever has kernels, also in the headers beside it."""
        if self.sources[0].relative_to(ROOT).parts[0] in ("core", "simulate", "io", "jobs", "app"):
            return True
        headers = {header for source in self.sources for header in source.parent.glob("*.hpp")}
        return any(KERNEL.search(file.read_text(encoding="utf-8")) for file in [*self.sources, *headers])


def preprocessor_flags(command: str) -> list[str]:
    words = iter(shlex.split(command))
    flags = []
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-I", "-D")):
            flags.append(word)
    return flags


def read_units() -> list[Unit]:
    units = []
    for entry in json.loads((ROOT / "build/inspect/compile_commands.json").read_text(encoding="utf-8")):
        file = Path(entry["file"])
        if file.suffix == ".c":
            continue
        sources = [str(file)]
        if file.parent.name == "Unity":
            sources = re.findall(r'#include "(.*)"', file.read_text(encoding="utf-8"))
        units.append(Unit(file, preprocessor_flags(entry["command"]), [Path(source).resolve() for source in sources]))
    # The largest first, so that none is left running alone at the end.
    return sorted(units, key=lambda unit: -len(unit.sources))


def sources_in_no_unit(units: list[Unit]) -> list[str]:
    covered = {source for unit in units for source in unit.sources}
    tracked = subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True).splitlines()
    return [name for name in tracked if ROOT / name not in covered]


def check(unit: Unit, template: list[str]) -> bool:
    fillings = {"{unit}": [str(unit.file)], "{flags}": unit.flags}
    command = [filled for word in template for filled in fillings.get(word, [word])]
    start = time.monotonic()
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    passed = result.returncode == 0
    verdict = f"{'ok    ' if passed else 'FAILED'} {time.monotonic() - start:4.0f} s  {unit.name()}"
    print(verdict if passed else f"{verdict}\n{result.stdout}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="only the product, and the other units with kernels")
    parser.add_argument("--alone", action="store_true", help="each source as a unit of its own")
    parser.add_argument("--only", default="", help="only the units with a source whose path matches")
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()

    units = read_units()
    if missed := sources_in_no_unit(units):
        sys.exit(f"no CMake target has {', '.join(missed)}")
    if arguments.alone:
        units = [Unit(source, unit.flags, [source]) for unit in units for source in unit.sources]
    units = [unit for unit in units if any(re.search(arguments.only, str(source)) for source in unit.sources)]
    units = [unit for unit in units if not arguments.gpu or unit.needs_gpu_check()]
    if not units:
        sys.exit(f"nothing to check matches '{arguments.only}'")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda unit: check(unit, arguments.command), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
