"""Skims of the sample CTF files, and the lists of windows."""

import json
import shutil
from pathlib import Path

import h5py
import pytest
from files import attributes_of, frame_names, names_in, read, same_bytes
from flags import SEPARATE_MIRRORS, TOLD
from o2_files import CTF, answers, column_hashes, header_and_labels, sample
from program import SHARED, errors, printed_json, refusal, report_of, run, statuses, write_job

pytestmark = pytest.mark.usefixtures("shared")
CASES = {case["name"]: case for case in answers("golden/skim.json").get("cases", [])}
KEYS = {
    "margin_back": "marginBack",
    "margin_forward": "marginForward",
    "drift_speed": "vd",
    "time_offset": "offset",
    "max_eta": "eta",
    "max_vertex_z": "zv",
    "orbits_per_frame": "orbitsPerFrame",
}
COUNTS = ("nTracks", "nAttachedClusters", "nUnattachedClusters")
DRIFT = ("--drift-speed", 2.58, "--time-offset", 1.457)
ENTRIES = CTF / "ans1-entries.root"
LIST = SHARED / "golden/skim-windows.txt"
EVERYTHING = [(0, 3564 * 2**32 - 1)]


def write_list(windows, path="windows.txt"):
    Path(path).write_text("".join(f"{first} {last}\n" for first, last in windows))
    return path


def skim(source, output, *words, windows=LIST, **options):
    return run("skim", source, "-o", output, "--windows", windows, *DRIFT, *words, **options)


def in_columns(path):
    """The same frames in a file that h5py reads."""
    task = "repack" if Path(path).suffix == ".h5" else "import"
    run(task, path, "-o", "columns.h5", "--encoding", "columns", "--overwrite")
    return "columns.h5"


def assert_is_as_meant(path, case):
    plain = in_columns(path)
    entries = [entry for entry in case["entries"] if entry["windowsTaken"]]
    assert frame_names(plain) == [f"tf{index}" for index in range(len(entries))]
    for name, entry in zip(frame_names(plain), entries, strict=True):
        header, meant, hashes = header_and_labels(plain, name), entry["meant"], column_hashes(plain, name)
        assert [header[key] for key in ("firstTForbit", *COUNTS)] == [entry["firstTForbit"], *map(meant.get, COUNTS)]
        if meant["columns"]["nSliceRowClusters"] == meant["columns"]["qTotU"]:
            # The frame on which O2 failed has no rows, but tpczip's own file gives it empty ones.
            assert not read(plain, f"frames/{name}/nSliceRowClusters").any()
            hashes["nSliceRowClusters"] = hashes["qTotU"]
        assert hashes == meant["columns"]


@pytest.mark.parametrize("kernels", ["host", "team"])
@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_golden_cases(made, name, archived, kernels):
    case = CASES[name]
    source = made("import", CTF / case["file"]) if archived else CTF / case["file"]
    settings = {key: case[theirs] for key, theirs in KEYS.items()}
    keys = {"input": str(source), "output": "s.root", "windows": write_list(case["windows"]), "skim": settings}
    write_job(task="skim", execution={"kernels": kernels}, **keys)
    if not any(entry["windowsTaken"] for entry in case["entries"]):
        assert "no window meets a frame" in refusal("run", "job.json")
        assert not Path("s.root").exists()
        return
    counts = report_of("run", "job.json", env=SEPARATE_MIRRORS if kernels == "team" else None)["files"][0]["skim"]
    assert_is_as_meant("s.root", case)
    originals = answers("ctf/hashes.json")[case["file"]]["entries"]
    for key, theirs in zip(("tracks", "attached_clusters", "unattached_clusters"), COUNTS, strict=True):
        kept = sum(entry["meant"][theirs] for entry in case["entries"])
        assert counts[key] == {"kept": kept, "dropped": sum(entry[theirs] for entry in originals) - kept}


def test_the_bytes_depend_on_neither_threads_nor_shape():
    windows = write_list(CASES["joined"]["windows"])
    for folder, words in (("a", ["--threads=1"]), ("b", ["--threads=3", "--set=execution.kernels=team"])):
        skim(CTF / "ans1-pp.root", f"{folder}/", *words, windows=windows, env={"TPCZIP_TEST_TEAM_SIZE": "2"})
    assert same_bytes("a/ans1-pp.root", "b/ans1-pp.root")


def test_a_frame_takes_the_windows_of_its_own_length():
    start, length = 3564 * 1_000_000, 3564 * 32
    assert attributes_of(in_columns(CTF / "ans1-pp.root"))["maxTimeBin"] == (length + 14) // 8
    skim(CTF / "ans1-pp.root", "last.root", windows=write_list([(start + length - 1, start + length)]))
    words = ("skim", CTF / "ans1-pp.root", "-o", "beyond.root", *DRIFT, "--windows")
    assert "no window meets a frame" in refusal(*words, write_list([(start + length, start + length)]))


def test_an_archive_records_its_windows_and_settings():
    summary = skim(ENTRIES, "s.h5", "--set=skim.orbits_per_frame=256", windows=LIST.with_suffix(".root")).stdout
    assert "5 of 6 frames" in summary
    assert "CPV of these frames, unchanged: the other detectors were not skimmed" in summary
    assert_is_as_meant("s.h5", CASES["entries"])
    assert read("s.h5", "extra/skim/windows").tolist() == CASES["entries"]["windows"]
    with h5py.File("s.h5") as file:
        settings = json.loads(file["extra/skim"].attrs["settings"])
    assert {key: settings[f"skim.{key}"] for key in KEYS} == {key: CASES["entries"][KEYS[key]] for key in KEYS}
    assert names_in(".") == ["columns.h5", "s.h5"]
    run("export", "s.h5", "-o", "s.root")
    assert_is_as_meant("s.root", CASES["entries"])


@pytest.mark.parametrize(
    "name",
    ["ans01-2022.root", "ans1-2023.root", "ans1-split.root", "raw-bytes.root", "embedded.root", "hadd-zstd.root"],
)
def test_a_window_over_all_time_keeps_all_of_any_form(name):
    old = ["--dictionary", sample("dictionary-2022.root"), *TOLD] if "2022" in name else []
    skim(CTF / name, "s.root", *old, windows=write_list(EVERYTHING))
    run("import", CTF / name, "-o", "original.h5", "--encoding", "columns", *old)
    frames = frame_names(in_columns("s.root"))
    assert frames == frame_names("original.h5")
    for frame in frames:
        assert column_hashes("columns.h5", frame) == column_hashes("original.h5", frame)
        new, before = (header_and_labels(path, frame) for path in ("columns.h5", "original.h5"))
        for key in ("run", "creationTime", "firstTForbit", "detectors", "solenoidBz", "maxTimeBin", "digest"):
            assert new[key] == before[key]


UNTIDY = {
    "unsorted": lambda pairs: "".join(f"{p} {q}\n" for p, q in reversed(pairs)),
    "overlapping": lambda pairs: "".join(f"{p} {(p + q) // 2}\n{p} {q}\n{q} {q}\n{p} {q}\n" for p, q in pairs),
    "spreadsheet": lambda pairs: "\ufefffBCstart,fBCend\r\n" + "".join(f'"{p}",{q}\r\n\r\n' for p, q in pairs),
    "comments": lambda pairs: "# run 1\n\n" + "\n".join(f"\t{p} ; {q}  # 1 2" for p, q in pairs),
    "pandas": lambda pairs: ",first,last\n" + "".join(f"{at},{p},{q}\n" for at, (p, q) in enumerate(pairs)),
    "tabs": lambda pairs: "\t0\t1\n" + "".join(f"{at}\t{p}\t{q}\n" for at, (p, q) in enumerate(pairs)),
    "joined": lambda pairs: "My windows\n" + "".join(f"first;last\n{p};{q}\n" for p, q in pairs),
    "savetxt": lambda pairs: "".join(f"{p:.18e} {q:.18e}\n" for p, q in pairs),
}


def test_untidy_lists_give_the_file_of_the_clean_one():
    skim(ENTRIES, "clean/")
    skim(ENTRIES, "ao2d/", windows=LIST.with_suffix(".root"))
    for name, text_of in UNTIDY.items():
        Path("list.csv").write_bytes(text_of(CASES["entries"]["windows"]).encode())
        skim(ENTRIES, f"{name}/", windows="list.csv")
    for name in ("ao2d", *UNTIDY):
        assert same_bytes(Path(name, ENTRIES.name), Path("clean", ENTRIES.name)), name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2\n\n9 5\n", "line 3: the window from 9 to 5 ends before it starts"),
        ("", "has no windows"),
        ("first,last\n", "has no windows"),
        ("1 2\n", "no window meets a frame"),
        ("1 2\n3\n", "line 2: has 1 field, expected 2"),
        ("1 2 3\n", "line 1: has 3 fields, expected 2"),
        ("1 2\nthree 4\n", 'line 2: "three" is not a bunch crossing'),
        ("entry,bc\n0,3564000100\n1,3564000200\n", "its first column counts the lines"),
        ("-1 2\n", 'line 1: "-1" is not a bunch crossing'),
        ("1.5 2\n", 'line 1: "1.5" is not a bunch crossing'),
        ("3.564e9 3.565e9\n", 'line 1: "3.564e9" has too few digits'),
        ("1\0 \0002\0", "is neither a ROOT file nor text"),
    ],
)
def test_a_bad_list_is_refused_by_name(text, cause):
    Path("list.txt").write_text(text)
    assert refusal("skim", ENTRIES, "-o", "s.root", "--windows", "list.txt", *DRIFT).startswith(f"list.txt: {cause}")
    assert names_in(".") == ["list.txt"]


def test_other_mistakes_are_named(one_file):
    words = ("skim", ENTRIES, "-o", "s.root")
    assert refusal(*words, "--windows", ENTRIES, *DRIFT).startswith(f"{ENTRIES}: is a ROOT file with no list")
    assert "windows: skim needs a list" in refusal(*words, *DRIFT, status=2)
    assert "skim.drift_speed: is in no file" in refusal(*words, "--windows", LIST, *DRIFT[2:], status=2)
    assert "skim.time_offset: is in no file" in refusal(*words, "--windows", LIST, *DRIFT[:2], status=2)
    run("compress", "a.h5", "-o", "c.h5")
    for source, cause in (("c.h5", "CTF file"), ("a.h5", "cluster file"), (CTF / "no-tpc.root", "no data of the TPC")):
        assert cause in refusal("skim", source, "-o", "s.root", "--windows", LIST, *DRIFT)
    assert names_in(".") == ["a.h5", "c.h5"]


def test_neither_the_input_nor_the_list_is_replaced():
    for name in (shutil.copy(ENTRIES, "in.root"), shutil.copy(LIST.with_suffix(".root"), "list.root")):
        Path(name).chmod(0o644)
    for name in ("in.root", "list.root"):
        assert skim("in.root", name, "--overwrite", windows="list.root", status=None).returncode in (1, 2)
    assert same_bytes("in.root", ENTRIES)
    assert same_bytes("list.root", LIST.with_suffix(".root"))


def test_a_skim_keeps_the_variant_that_its_few_clusters_do_not_show():
    run("simulate", "-o", "a.h5", "--clusters", 30_000, "--set=simulation.occupancy=0.003")
    labels = ("--format", "ctf", "--run", 1, "--first-orbit", 0, "--creation-time", 0)
    run("export", "a.h5", "-o", "a.root", *labels, "--o2-variant", "angles-2026")
    for name in ("s.root", "s.h5"):
        skim("a.root", name, windows=write_list([(8000, 8000)]))
    run("export", "s.h5", "-o", "again.root")
    for name in ("s.root", "s.h5", "again.root"):
        frame = printed_json("inspect", name)["frames"][0]
        assert (frame["tracks"] > 0, frame["header"]["o2Variant"]) == (True, "angles-2026")
    assert printed_json("inspect", "s.root", "--o2-variant=standard")["frames"][0]["header"]["nOffCentre"] == 0


def test_what_is_made_of_a_skim_claims_no_more_windows():
    windows = CASES["entries"]["windows"]
    skim(ENTRIES, "s.root")
    run("import", "s.root", "-o", "s.h5")
    run("export", "s.h5", "-o", "part.root", "--format", "ctf", "--frames", "tf0")
    for name in ("s.root", "s.h5", "part.root"):
        assert printed_json("inspect", name)["skim"] == {"windows": len(windows)}
    skim("s.h5", "twice.h5", windows=write_list([(0, windows[1][0])]))
    assert read("twice.h5", "extra/skim/windows").tolist() == [windows[0], [windows[1][0]] * 2]


def folder_job(**keys):
    """No window meets b.root, whose only frame starts at the orbit 1000000 as the first of a.root does."""
    Path("in").mkdir()
    shutil.copy(ENTRIES, "in/a.root")
    shutil.copy(CTF / "ans1.root", "in/b.root")
    shutil.copy(CTF / "ans1-2023.root", "in/c.root")
    windows = write_list(CASES["entries"]["windows"][3:])
    drift = {"drift_speed": 2.58, "time_offset": 1.457}
    write_job(task="skim", input="in", output="out/", windows=windows, skim=drift, **keys)


@pytest.mark.parametrize(("keys", "ending"), [({}, "root"), ({"storage": {"encoding": "ans"}}, "h5")])
def test_a_folder_restarts_and_is_audited(keys, ending):
    folder_job(**keys)
    first = report_of("run", "job.json")
    assert names_in("out") == [f"{name}.{ending}" for name in "abc"]
    by_name = {Path(file["input"]).stem: file for file in first["files"]}
    assert "no window meets its frames" in by_name["b"]["warnings"][0]
    assert by_name["a"]["skim"]["not_skimmed"] == ["CPV"]
    run("audit", "job.json")

    Path(f"out/c.{ending}").unlink()
    assert "c.root: is not safe to delete" in errors("audit", "job.json")[0]
    again = {Path(file["input"]).stem: file for file in report_of("run", "job.json")["files"]}
    assert [again[name]["status"] for name in "abc"] == ["skipped", "skipped", "done"]
    assert [again[name]["skim"] for name in "abc"] == [by_name[name]["skim"] for name in "abc"]

    assert "skim.drift_speed" in errors("run", "job.json", "--drift-speed", 2.6)[0]
    write_list(CASES["entries"]["windows"])
    assert "windows" in errors("run", "job.json")[0]
    assert "is not safe to delete" in errors("audit", "job.json")[0]
    assert statuses(report_of("run", "job.json", "--overwrite-stale")) == ["done"] * 3
    run("audit", "job.json")


def test_the_audit_finds_a_damaged_skim():
    skim(ENTRIES, "s.root")
    write_job(task="skim", input=str(ENTRIES), output="s.root", windows=str(LIST))
    run("audit", "job.json", *DRIFT, "--format", "ctf")
    sound = Path("s.root").read_bytes()
    Path("s.root").chmod(0o644)
    for branch in (b"TPC_block.0.payload", b"CPV_block.0.payload"):
        damaged = bytearray(sound)
        damaged[sound.index(branch) + 60] ^= 1
        Path("s.root").write_bytes(damaged)
        assert "is not safe to delete" in errors("audit", "job.json", *DRIFT)[0]


def test_ranks_write_what_one_process_does(mpirun):
    folder_job()
    run("run", "job.json", "-o", "alone/")
    assert report_of("run", "job.json", launcher=mpirun(2))["ranks"] == 2
    assert all(same_bytes(f"out/{name}.root", f"alone/{name}.root") for name in "abc")
