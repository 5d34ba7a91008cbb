"""Short runs of scripts/flip-test and scripts/kill-test."""

import subprocess
import sys
from pathlib import Path

import pytest
from files import names_in
from program import PATIENCE, ROOT, TPCZIP, environment, is_slow_under_sanitizers

FAULTY = """#!{python}
import subprocess, sys, time
from pathlib import Path

words = sys.argv[1:]
flipped = sorted(path for word in words for path in [Path(word), *Path(word).glob("*")] if "-bit" in path.name)
if {hangs} and flipped:
    time.sleep({patience})
status = subprocess.call([{tpczip!r}, *words])
if not {hangs} and flipped:
    import h5py
    for output in flipped[0].parent.parent.glob("out/*"):
        with h5py.File(output, "r+") as file:
            file["frames/tf0/extra/x0"].attrs["unit"] = "mm"
sys.exit(status)
"""


def script(name, *words, tpczip=TPCZIP, status=0):
    command = [ROOT / "scripts" / name, "--tpczip", tpczip, "--folder=.", *words]
    env = environment({"TPCZIP_PYTHON": sys.executable})
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.returncode == status, done.stderr
    return done


def faulty_program(hangs):
    program = Path("faulty").resolve()
    program.write_text(FAULTY.format(python=sys.executable, tpczip=TPCZIP, hangs=hangs, patience=PATIENCE))
    program.chmod(0o755)
    return program


@pytest.mark.parametrize(("archives", "inputs"), [(100, 0), (0, 40)])
def test_flipped_bits(archives, inputs):
    summary = script("flip-test", f"--archives={archives}", f"--inputs={inputs}").stdout
    assert summary.startswith(f"{archives + inputs} flipped ") and " 0 faults" in summary
    assert (f"{archives // 5} flipped CTF archives" in summary) == (archives != 0)


def test_wrong_output_is_noticed():
    done = script("flip-test", "--archives=1", "--inputs=0", tpczip=faulty_program(hangs=False), status=1)
    assert "the output is wrong in frames/tf0/extra/x0@unit" in done.stderr


@is_slow_under_sanitizers
def test_file_that_hangs_is_named_and_kept():
    words = ["--archives=0", "--inputs=1", "--timeout=2", "--keep=kept"]
    done = script("flip-test", *words, tpczip=faulty_program(hangs=True), status=1)
    assert f"{names_in('kept')[0]}: compress hangs" in done.stderr


@pytest.mark.parametrize("job", ["--files=3", "--parts"])
def test_kills_at_random_moments(job):
    """Five kills go through each signal, and through a run that replaces old outputs."""
    script("kill-test", job, "--kills=5")
