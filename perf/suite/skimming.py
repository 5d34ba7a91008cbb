"""`skim` beside `decompress` of the same frame, from a CTF file and from its archive."""

import random
import subprocess
from collections.abc import Callable
from pathlib import Path

SKIM = "commands/skim"
SOURCES = ("ctf", "archive")
KEPT = ("few_windows", "everything")
MANY_WINDOWS = 1_000_000
FIRST_ORBIT = 1_000_000
CROSSINGS_OF_ORBIT = 3564
# A window keeps what drifts for about 4000 crossings, so these keep a tenth of a long frame.
CROSSINGS_BETWEEN_WINDOWS = 40_000

Command = Callable[[str, Path, Path], list[str]]
"""For a task, its input and its output."""


def skim_commands(command: Command, compressed: Path, scratch: Path) -> dict[str, list[str]]:
    ctf, archive = scratch / "to-skim.root", scratch / "to-skim.h5"
    labels = ["--format", "ctf", "--run", "1", "--first-orbit", str(FIRST_ORBIT), "--creation-time", "1"]
    subprocess.run([*command("export", compressed, ctf), *labels], check=True)
    subprocess.run(command("import", ctf, archive), check=True)
    start = CROSSINGS_OF_ORBIT * FIRST_ORBIT

    def skim(source: Path, name: str, windows: list[tuple[int, int]]) -> list[str]:
        path = scratch / f"{name}.txt"
        path.write_text("".join(f"{first} {last}\n" for first, last in windows), encoding="utf-8")
        drift = ["--drift-speed", "2.58", "--time-offset", "1.457"]
        return [*command("skim", source, scratch / "skimmed.root"), "--windows", str(path), *drift]

    every = range(CROSSINGS_BETWEEN_WINDOWS // 2, 256 * CROSSINGS_OF_ORBIT, CROSSINGS_BETWEEN_WINDOWS)
    few = [(start + crossing, start + crossing) for crossing in every]
    # The others lie before the frame, so that the same clusters stay.
    others = random.Random(1).sample(range(start - CROSSINGS_OF_ORBIT), MANY_WINDOWS)
    cases = {f"{SKIM}/ctf/many_windows": skim(ctf, "many", few + [(first, first + 10) for first in others])}
    for name, source in zip(SOURCES, (ctf, archive), strict=True):
        cases[f"{SKIM}/{name}/decompress"] = command("decompress", source, scratch / "not-skimmed.h5")
        for kept, windows in zip(KEPT, (few, [(start, 2 * start)]), strict=True):
            cases[f"{SKIM}/{name}/{kept}"] = skim(source, kept, windows)
    return cases
