"""Under which names `import` writes into a folder."""

import json
import shutil
from pathlib import Path

import pytest
from files import names_in
from program import report_of, run, statuses

INPUTS = ["run.root.1", "run.root.2"]


@pytest.mark.parametrize(
    ("source", "inputs", "outputs"),
    [
        ("ctf/ans1.root", ["run.root", *INPUTS], ["run.h5", "run.root.1.h5", "run.root.2.h5"]),
        ("golden/nominal-m7.o2bin", ["a.o2bin", "tf.1", "tf.2"], ["a.h5", "tf.1.h5", "tf.2.h5"]),
    ],
)
def test_numbered_inputs_get_outputs_of_their_own(shared, source, inputs, outputs):
    for name in inputs:
        shutil.copyfile(shared / source, name)
    run("import", *inputs, "-o", "out/")
    assert names_in("out") == outputs


@pytest.mark.parametrize("owner", INPUTS)
def test_output_under_the_former_name_stays_with_its_input(shared, owner):
    for name in INPUTS:
        Path(name).write_bytes((shared / "ctf/ans1.root").read_bytes() + name.encode())
    run("import", owner, "-o", "out/run.root.h5")
    assert sorted(statuses(report_of("import", *INPUTS, "-o", "out/"))) == ["done", "skipped"]
    assert names_in("out") == [f"{name}.h5" for name in INPUTS if name != owner] + ["run.root.h5"]
    Path("job.json").write_text(json.dumps({"task": "import", "input": INPUTS, "output": "out/"}))
    run("audit", "job.json")
    run("verify", "out", "--against", ".")
    run("export", "out", "-o", "back/")
    assert all(Path("back", name).read_bytes() == Path(name).read_bytes() for name in INPUTS)
