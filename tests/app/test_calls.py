import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import jsonschema
import pytest
from files import contents, frame_names, names_in
from program import ROOT, command, environment, read_json, refusal, report_of, run, statuses, version, write_job

pytestmark = pytest.mark.usefixtures("one_file")
SCHEMA = read_json(ROOT / "config/job.schema.json")
NUMBERED = ["run.root.1", "run.root.2"]


def test_manual_names_every_flag_and_key():
    manual = (ROOT / "docs/command-line.md").read_text()
    for name in ["run", *SCHEMA["properties"]["task"]["enum"]]:
        text = run(name, "--help").stdout
        assert f"Examples:\n  tpczip {name} " in text
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []
    for name, rule in SCHEMA["properties"].items():
        assert [key for key in [name, *rule.get("properties", [])] if f"`{key}`" not in manual] == []


def test_version_names_the_back_end():
    backend = report_of("verify", "absent.h5", status=1)["backend"]
    assert re.match(rf"tpczip \d+\.\d+\.\d+ \(back end {backend}, ", version())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("", "a command is needed"),
        ("squeeze a.h5", "there is no command squeeze"),
        ("compress a.h5", "output: compress needs"),
        ("compress a.h5 -o c.h5 --fast", "--fast"),
        ("compress a.h5 -o c.h5 --threads 0", "--threads: execution.threads: expected a whole number from 1"),
        ("compress a.h5 -o c.h5 --set compresion.truncate=false", 'did you mean "compression.truncate"?'),
        ("compress a.h5 -o c.h5 --lossy --lossless", "--lossless"),
        ("compress *.hdf -o out", "*.hdf: no file matches"),
        ("compress a.h5 -o ./a.h5 --overwrite", "would replace the input a.h5"),
        ("compress a.h5 -o . --overwrite", "would replace the input a.h5"),
        ("compress a.h5 -o c.h5 --report a.h5", "the report would replace the input a.h5"),
        ("compress a.h5 b/a.h5 -o out", "would collide"),
        ("compress b.h5 c.h5 -o a.h5", "a.h5: is a file, but the output of this job is a folder"),
        ("compress a.h5 -o out/ --input-root b", "a.h5: is not below input_root"),
        ("decompress a.h5 -o d.h5 --with-tracks --set decompression.qtot_cut=5", "with a cut on charge"),
        ("run absent.json", "absent.json: cannot be read"),
        ("run a.h5", "a.h5: is an HDF5 file"),
    ],
)
def test_wrong_call_is_refused_before_any_work(call, message):
    assert message in refusal(*call.split(), status=2)
    assert names_in(".") == ["a.h5"]


def test_flags_win_over_set_and_set_over_the_file():
    keys = {"rejection": "B", "charge_bits": 6, "width_bits": 5}
    write_job(task="verify", input="b.h5", compression=keys)
    sets = ["--set", "compression.rejection=A", "--set", "compression.charge_bits=7"]
    job = report_of("--threads=3", "compress", "--lossless", *sets, "a.h5", "--config=job.json", "-oc.h5")["job"]
    assert [job["compression"][key] for key in keys] == ["none", 7, 5]
    assert (job["task"], job["input"], job["execution"]["threads"]) == ("compress", [str(Path.cwd() / "a.h5")], 3)


def test_paths_start_at_the_job_file_and_may_hold_anything():
    folder = Path("run [2] été*")
    (folder / "sub/deep").mkdir(parents=True)
    for name in ("x 1.h5", "sub/deep/é.h5", "sub/.hidden.h5"):
        shutil.copy("a.h5", folder / name)
    job = '{"input": "**/*.h5", "input_root": ".", "output": "~/${PLACE}", // here\r\n}'
    (folder / "job.json").write_text(job, encoding="utf-8-sig")
    run("run", folder / "job.json", env={"HOME": str(Path.cwd()), "PLACE": "out"})
    assert sorted(map(str, Path("out").rglob("*.h5"))) == ["out/sub/deep/é.h5", "out/x 1.h5"]


@pytest.mark.usefixtures("many_files")
def test_output_is_a_file_only_for_one_plain_name():
    Path("exists").mkdir()
    Path("in/notes.txt").write_text("# largest\r\n1.h5\r\n\r\n./1.h5\r\n")
    for words, made in [
        ("a.h5 -o new/file", "new/file"),
        ("a.h5 -o slash/", "slash/a.h5"),
        ("a.h5 -o exists", "exists/a.h5"),
        ("a*.h5 -o pattern", "pattern/a.h5"),
        ("in -o folder", "folder/6.h5"),
        ("--input-list in/notes.txt -o listed", "listed/1.h5"),
    ]:
        assert report_of("compress", *words.split())["files"][-1]["output"] == made
        assert Path(made).is_file()
    assert len(names_in("folder")) == 7


@pytest.mark.parametrize(
    ("source", "inputs", "outputs"),
    [
        ("ctf/ans1.root", ["run.root", *NUMBERED], ["run.h5", "run.root.1.h5", "run.root.2.h5"]),
        ("golden/nominal-m7.o2bin", ["a.o2bin", "tf.1", "tf.2"], ["a.h5", "tf.1.h5", "tf.2.h5"]),
    ],
)
def test_numbered_inputs_get_outputs_of_their_own(shared, source, inputs, outputs):
    for name in inputs:
        shutil.copyfile(shared / source, name)
    run("import", *inputs, "-o", "out/")
    assert names_in("out") == outputs


def test_output_under_the_former_name_is_done_once_it_is_renamed(shared):
    Path("a.h5").unlink()
    for name in NUMBERED:
        Path(name).write_bytes((shared / "ctf/ans1.root").read_bytes() + name.encode())
    run("import", "run.root.1", "-o", "out/run.root.h5")
    Path("out/run.root.h5").rename("out/run.root.1.h5")
    assert statuses(report_of("import", *NUMBERED, "-o", "out/")) == ["skipped", "done"]
    write_job(task="import", input=NUMBERED, output="out/")
    run("audit", "job.json")
    run("verify", "out", "--against", ".")
    run("export", "out", "-o", "back/")
    assert all(Path("back", name).read_bytes() == Path(name).read_bytes() for name in NUMBERED)


def test_frames_are_selected_by_name_and_range():
    run("simulate", "-o", "many.h5", "--clusters", 10, "--frames", 13)
    frames = report_of("compress", "many.h5", "-o", "c.h5", "--frames", "tf12,..tf1,tf9..tf10")["frames"]
    assert [frame["name"] for frame in frames] == ["tf0", "tf1", "tf9", "tf10", "tf12"]
    assert len(frame_names("c.h5")) == 5
    assert 'no frame matches "tf5"' in refusal("verify", "c.h5", "--frames", "tf5")
    assert 'warning: c.h5: frames: no frame matches "tf5"' in run("verify", "c.h5", "--frames", "tf5,tf9").stderr


def test_example_jobs_follow_the_schema_and_run():
    examples = Path(shutil.copytree(ROOT / "config/examples", "config/examples"))
    order = ["simulate", "archive", "lossy", "decompress", "tune", "demo"]
    assert names_in(examples) == sorted(f"{name}.json" for name in [*order, "import"])  # test_ctf.py runs that one.
    jsonschema.validate(read_json(examples / "import.json"), SCHEMA)
    Path("build/demo").mkdir(parents=True)
    shutil.copy("a.h5", "build/demo/clusters.h5")
    for name in order:
        jsonschema.validate(read_json(examples / f"{name}.json"), SCHEMA)
        report = report_of("run", examples / f"{name}.json", "--set", "simulation.clusters=2000")
        assert report["status"] == "done" and report["frames"]
        jsonschema.validate(report["job"], SCHEMA)


def test_report_describes_the_output_and_its_job_makes_it_again():
    report = report_of("compress", "a.h5", "-o", "c.h5", "--archive", "--lossy", "--threads", 2)
    (file,) = report["files"]
    wanted = {"input": "a.h5", "output": "c.h5", "status": "done", "error": None, "verified": True}
    assert file.items() >= {**wanted, "bytes": Path("c.h5").stat().st_size}.items()
    assert (report["threads"], report["files_left"], len(report["frames"])) == (2, 0, 3)
    with h5py.File("c.h5") as output:
        for frame in report["frames"]:
            header = output["frames"][frame["name"]].attrs
            assert frame["digest"] == f"{header['digest']:016x}"
            for fate in ("input", "attached", "unattached", "rejected"):
                assert frame["clusters"][fate] == header[f"n{fate.title()}Clusters"]
            assert all(frame["seconds"][stage] for stage in ("read", "transform", "coding", "write", "kernels"))
    write_job(**report["job"])
    run("run", "job.json", "-o", "again.h5")
    assert contents("again.h5") == contents("c.h5")


def test_summary_says_what_was_lost():
    lossy = run("compress", "a.h5", "-o", "c.h5", "--lossy", "--report", "report.json")
    rejected = sum(frame["clusters"]["rejected"] for frame in read_json("report.json")["frames"])
    assert f"rejected   {rejected:,} clusters" in lossy.stdout
    assert "truncated  charges to 4 significant bits, widths to 3 significant bits" in lossy.stdout
    assert lossy.stdout.startswith("[1/1] a.h5 -> c.h5: 3 frames") and lossy.stderr == ""
    assert "truncated  nothing" in run("compress", "a.h5", "-o", "l.h5", "--lossless").stdout
    assert run("compress", "a.h5", "-o", "q.h5", "--quiet").stdout == ""


def test_terminal_gets_a_bar():
    ours, theirs = pty.openpty()
    call = command("compress", "a.h5", "-o", "c.h5")
    subprocess.run(call, stdout=theirs, stderr=theirs, env=environment({"TERM": "xterm"}), check=True)
    os.close(theirs)
    assert re.search(rb"\[[#.]{30}\] [\d.]+%, 0 of 1 file", os.read(ours, 1 << 16))
    os.close(ours)


def test_hostile_names_stay_text():
    path = os.fsdecode(b'a\x1b[2J\n"\xff\xc2\x9b.h5')
    with h5py.File("a.h5", "r+") as file:
        file["frames"].move("tf1", b'\x1b]0;x\x07\r"\xfe\xe2\x80\xae')
    Path("a.h5").rename(path)
    printed = ""
    for words, status in [
        (["compress", path, "-o", "out/"], 0),
        (["inspect", "out"], 0),
        (["inspect", "out", "--json"], 0),
        (["tune", path, "--set=tune.charge_bits=4"], 0),
        (["verify", "out", "--set=expect.solenoid_bz=1"], 1),
        (["compress", path, "-o", "out/", "--lossy"], 1),
    ]:
        done = run(*words, "--report", "report.json", status=status)
        assert '[2J\n"\ufffd' in read_json("report.json")["files"][0]["input"]
        printed += done.stdout + done.stderr
    assert printed.replace("\n", "").isprintable()
    assert r'a\x1b[2J\x0a"\xff\xc2\x9b.h5' in printed


def test_dry_run_prints_the_plan_and_writes_nothing():
    printed = run("compress", "a.h5", "-o", "out/", "--report", "report.json", "--dry-run").stdout
    assert re.search(r"a.h5 -> out/a.h5: 3 frames, needs [\d.]+ [KM]iB of memory", printed)
    assert "absent.h5" in refusal("compress", "absent.h5", "-o", "out/", "--dry-run")
    assert names_in(".") == ["a.h5"]
