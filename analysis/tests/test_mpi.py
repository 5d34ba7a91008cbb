"""The package under a launcher, whose variables the executable inherits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tpczip

SCRIPT = """
import os, sys, tpczip
rank = os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"]
if rank in sys.argv[2]:
    with tpczip.open(sys.argv[1]) as file:
        os.write(1, b"%d\\n" % sum(len(frame.clusters()) for frame in file.values()))
"""


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs mpirun")
@pytest.mark.parametrize("readers", ["01", "0"])
def test_ranks_read_two_frames_each_on_their_own(files, readers, tmp_path):
    allowed = ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe")
    environment = os.environ | {f"OMPI_{name}": "1" for name in allowed} | {"OMPI_MCA_btl": "self,vader"}
    environment |= {
        "PYTHONPATH": str(Path(tpczip.__file__).parents[1]),
        "MPIEXEC_TIMEOUT": "30",
        "TMPDIR": str(tmp_path),
    }
    words = ["mpirun", "--bind-to", "none", "-n", "2", sys.executable, "-c", SCRIPT, files["lossless"], readers]
    done = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.split()) == (0, ["80000"] * len(readers)), done.stderr
