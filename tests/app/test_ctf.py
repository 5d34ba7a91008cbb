import json
import lzma
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import contents, damage_header, frame_names, names_in
from o2_files import answers, attributes_of, columns_of, flat_cluster_hash, sha256
from program import ROOT, SHARED, command, environment, measures_memory, read_json, refusal, report_of, run, statuses
from root_files import METHODS, content_of, recompressed, sizes_of, tree_record, with_tree

CTF = SHARED / "ctf"
ANSWERS = answers("ctf/hashes.json")
TOLD = ["--solenoid-bz", "-5.00668", "--max-time-bin", "114049"]
# Samples that other programs rewrote: the sample that each was made from, and which of its entries each has.
REWRITTEN = {
    "embedded.root": ("ans1-entries.root", range(6)),
    "recovered.root": ("ans1-entries.root", [index % 6 for index in range(14)]),
    "repacked-july2023.root": ("ans01-2023-july.root", [0]),
    "repacked-july2023-filled26.root": ("ans01-2023-july.root", [0]),
    "hadd-pp.root": ("ans1-pp.root", [0]),
    "hadd-zstd.root": ("ans1.root", [0]),
    "small-frames.root": ("ans1-2023.root", [1] * 300),
    "key-list-seek-0.root": ("ans1.root", [0]),
}
READABLE = (
    *("ans1", "ans1-pp", "ans1-entries", "ans1-split", "ans1-2023", "ans1-root636", "ans1-external", "raw-bytes"),
    *("ans01-2022", "ans01-2023-july", "ans01-2023-october", "ans01-split", "ans01-embedded"),
    *(name.removesuffix(".root") for name in REWRITTEN),
)
pytestmark = pytest.mark.usefixtures("shared")


def sample(name, folder=Path()):
    """Its path. One that comes in xz is unpacked into the folder."""
    if not (CTF / f"{name}.xz").exists():
        return CTF / name
    (folder / name).write_bytes(lzma.decompress((CTF / f"{name}.xz").read_bytes()))
    return folder / name


def answer_for(name):
    if name not in REWRITTEN:
        return ANSWERS[name]
    source, entries = REWRITTEN[name]
    return {**ANSWERS[source], "entries": [ANSWERS[source]["entries"][index] for index in entries]}


@pytest.fixture(scope="module")
def dictionaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dictionary")
    return {name: sample(name, folder) for name in ("dictionary-2022.root", "dictionary-split.root")}


def expect_o2s_entries(path, entries):
    assert sorted(frame_names(path)) == sorted(f"tf{index}" for index in range(len(entries)))
    for index, entry in enumerate(entries):
        columns = columns_of(path, f"tf{index}")
        columns["nSliceRowClusters"] = columns["nSliceRowClusters"][: entry["nSliceRows"]]
        assert {name: sha256(values) for name, values in columns.items()} == entry["columns"]
        header = attributes_of(path, f"frames/tf{index}")
        assert header["nTracks"] == entry["nTracks"]
        if entry["nSliceRows"] and entry["maxTimeBin"] > 0:
            assert (header["solenoidBz"], header["maxTimeBin"]) == (entry["solenoidBz"], entry["maxTimeBin"])
        labels = attributes_of(path, f"frames/tf{index}/inputAttributes")
        assert labels == {key: entry[key] for key in ("run", "creationTime", "firstTForbit", "tfCounter", "detectors")}
        with h5py.File(path) as file:
            triggers = {name: values[()] for name, values in file.get(f"frames/tf{index}/extra/triggers", {}).items()}
        assert len(triggers.get("orbit", ())) == entry["nTriggers"]
        if "triggerColumns" in entry:
            stored = [sha256(triggers[name]) for name in ("storedOrbitStep", "storedCrossing", "storedType")]
            assert stored == list(entry["triggerColumns"].values())
        if "triggers" in entry:
            assert np.stack([triggers[name] for name in ("orbit", "crossing", "type")], 1).tolist() == entry["triggers"]


@pytest.mark.parametrize("name", READABLE)
def test_file_gives_o2s_columns_and_comes_back_from_either_encoding(name, dictionaries):
    original, answer = sample(f"{name}.root"), answer_for(f"{name}.root")
    flags = ["--dictionary", dictionaries[answer["dictionary"]]] if answer["dictionary"] else []
    assert run("import", original, "-o", "ans.h5", "--archive", *flags, *TOLD * (name == "ans01-2022")).stderr == ""
    run("repack", "ans.h5", "-o", "columns.h5")
    expect_o2s_entries("columns.h5", answer["entries"])
    for encoding in ("ans", "columns"):
        run("export", f"{encoding}.h5", "-o", f"{encoding}.root")
        assert Path(f"{encoding}.root").read_bytes() == original.read_bytes()
    run("verify", "ans.h5", "--against", original)


def test_no_sample_is_left_out():
    with_tests_of_their_own = {"wide", "no-tpc", "dictionary-vector", "dictionary-split-from-ccdb"}
    expected = {*READABLE, *with_tests_of_their_own, "dictionary-2022", "dictionary-split"}
    assert {path.name.split(".")[0] for path in CTF.glob("*.root*")} == expected


def expect_round_trip(original, source, *flags):
    """The file has the entries of the sample `source`."""
    assert run("import", original, "-o", "a.h5", "--archive", *flags).stderr == ""
    run("repack", "a.h5", "-o", "columns.h5", "--set=storage.encoding=columns")
    expect_o2s_entries("columns.h5", ANSWERS[source]["entries"])
    run("export", "a.h5", "-o", "back.root")
    assert Path("back.root").read_bytes() == Path(original).read_bytes()


def test_dictionary_is_read_as_the_database_stores_it():
    dictionary = sample("dictionary-split-from-ccdb.root")
    expect_round_trip(CTF / "ans01-split.root", "ans01-split.root", "--dictionary", dictionary)


@pytest.mark.parametrize("method", METHODS)
def test_recompressed_file_gives_o2s_columns_and_comes_back(method):
    data = (CTF / "ans1.root").read_bytes()
    changed = recompressed(data, method)
    assert METHODS[method][0] in changed[len(data) : tree_record(changed)], "no basket is compressed"
    Path("changed.root").write_bytes(changed)
    expect_round_trip("changed.root", "ans1.root")


@pytest.mark.parametrize("method", [*METHODS, "zstd"])
def test_damaged_compressed_record_is_refused(method):
    if method == "zstd":
        data = (CTF / "hadd-zstd.root").read_bytes()
    else:
        data = recompressed((CTF / "ans1.root").read_bytes(), method)
    chunk = tree_record(data) + sizes_of(data, tree_record(data))[2]
    wrong_stream = f"its {method} stream does not unpack"
    # The stream's size, its size when unpacked, and its first byte.
    for at, cause in ((5, "beyond the end"), (8, "does not fit its record"), (6, "is damaged"), (9, wrong_stream)):
        changed = bytearray(data)
        changed[chunk + at] ^= 0x10
        Path("changed.root").write_bytes(changed)
        message = refusal("import", "changed.root", "-o", "a.h5")
        assert message.startswith("changed.root: the tree ctf: ") and cause in message
    assert not Path("a.h5").exists()


def with_embedded_basket(branch, from_form, new):
    """A copy of embedded.root with other bytes at this distance from the last byte of a basket's key."""
    data = (CTF / "embedded.root").read_bytes()
    tree = bytearray(content_of(data, tree_record(data)))
    key = tree.index(b"\x07TBasket" + bytes([len(branch)]) + branch.encode()) - 34
    at = key + sizes_of(tree, key)[2] - 1 + from_form
    tree[at : at + len(new)] = new
    Path("changed.root").write_bytes(with_tree(data, tree))
    return "changed.root"


@pytest.mark.parametrize(
    ("branch", "from_form", "new", "cause"),
    [
        ("run", 0, b"\x15", "its embedded basket has the unknown form 21"),
        ("run", -4, b"\1", "is damaged: the sizes of its basket do not agree"),
        ("run", -8, b"\1", "is damaged: the sizes of its basket do not agree"),
        ("TPC_block.9.payload", 5, b"\1", "is damaged: the entries of its basket are out of order"),
    ],
)
def test_bad_embedded_basket_is_named(branch, from_form, new, cause):
    assert f"{branch}: {cause}" in refusal("import", with_embedded_basket(branch, from_form, new), "-o", "a.h5")


def test_another_detectors_embedded_basket_may_have_any_form():
    expect_round_trip(with_embedded_basket("CPV_block.0.nData", 0, b"\x15"), "ans1-entries.root")


def test_archive_is_smaller_than_the_file():
    run("import", CTF / "ans1-pp.root", "-o", "a.h5", "--archive")
    with h5py.File("a.h5") as file:
        assert file["frames/tf0/ans"].size <= 1_815_000
    assert Path("a.h5").stat().st_size <= 0.86 * (CTF / "ans1-pp.root").stat().st_size


@measures_memory
def test_file_of_three_gigabytes_takes_little_memory_each_way():
    with Path("wide.root").open("wb") as unpacked:
        subprocess.run(["xz", "-dc", CTF / "wide.root.xz"], stdout=unpacked, check=True)
    for words in (("import", "wide.root", "-o", "a.h5", "--encoding=columns"), ("export", "a.h5", "-o", "back.root")):
        with subprocess.Popen(command(*words, "--quiet"), env=environment()) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and usage.ru_maxrss < 500_000_000 / 1024
    expect_o2s_entries("a.h5", ANSWERS["wide.root"]["entries"])
    subprocess.run(["cmp", "wide.root", "back.root"], check=True)


def test_decompress_and_inspect_take_the_file_itself():
    original = CTF / "ans1-entries.root"
    run("decompress", original, "-o", "direct/")
    run("import", original, "-o", "a.h5", "--archive")
    run("decompress", "a.h5", "-o", "d.h5")
    assert contents("direct/ans1-entries.h5") == contents("d.h5")
    golden = answers("golden/o2model-hashes.json")["files"]["nominal-m7.o2bin"]
    assert flat_cluster_hash("d.h5") == golden["decodedSha256"]

    inspected = json.loads(run("inspect", original, "--json").stdout)
    for frame, entry in zip(inspected["frames"], ANSWERS["ans1-entries.root"]["entries"], strict=True):
        assert sum(block["stored_bits"] for block in frame["blocks"]) == 8 * entry["payloadBytes"]
        assert frame["header"]["tfCounter"] == entry["tfCounter"]
    assert "6 timeResA" in run("inspect", original).stdout
    assert json.loads(run("inspect", "a.h5", "--json").stdout)["ctf"]["original_bytes"] == original.stat().st_size


def test_archive_is_the_same_for_any_threads_and_shape():
    original = CTF / "ans1-entries.root"
    run("import", original, "-o", "one.h5", "--archive", "--threads", 1)
    like_a_gpu = {"TPCZIP_TEST_SEPARATE_MIRRORS": "1"}
    run(
        "import", original, "-o", "five.h5", "--archive", "--threads", 5, "--set=execution.kernels=team", env=like_a_gpu
    )
    assert Path("one.h5").read_bytes() == Path("five.h5").read_bytes()
    run("export", "five.h5", "-o", "back.root", "--threads", 5, env=like_a_gpu)
    assert Path("back.root").read_bytes() == original.read_bytes()


def test_folders_restart_and_the_memory_limit():
    Path("in").mkdir()
    for name in ("ans1.root", "ans01-split.root", "dictionary-split.root"):
        shutil.copy(CTF / name, "in")
    job = ["import", "in", "-o", "out", "--dictionary", "in/dictionary-split.root"]
    assert "over the limit" in run(*job, "--set=execution.memory_limit_gib=0.01", status=1).stderr
    for status in ("done", "skipped"):
        assert statuses(report_of(*job)) == [status] * 2
        assert statuses(report_of("export", "out", "-o", "back")) == [status] * 2
    assert names_in("back") == ["ans01-split.root", "ans1.root"]
    run("verify", "out", "--against", "in")
    assert "o2.variant" in run(*job, "--o2-variant", "no-clamps", status=1).stderr
    assert "exists with other contents" in refusal("export", "out/ans1.h5", "-o", "back/ans01-split.root")


def test_archive_of_some_frames_says_that_it_cannot_be_restored():
    original = CTF / "ans1-entries.root"
    assert "cannot be restored" in run("import", original, "-o", "some.h5", "--frames", "tf0,tf4..").stderr
    assert frame_names("some.h5") == ["tf0", "tf4", "tf5"]
    assert "cannot be restored" in run("verify", "some.h5").stderr
    assert "frame tf3: is missing" in run("verify", "some.h5", "--against", original, status=1).stderr
    run("import", original, "-o", "all.h5", "--frames", "tf0..")
    assert "cannot be restored" in run("repack", "all.h5", "-o", "less.h5", "--frames", "tf1", "--archive").stderr
    for partial in ("some.h5", "less.h5"):
        assert "cannot be restored" in refusal("export", partial, "-o", "x.root")
    assert "whole" in refusal("export", "all.h5", "-o", "x.root", "--frames", "tf0", status=2)
    run("export", "all.h5", "-o", "x.o2bin", "--frames", "tf0")
    assert Path("x.o2bin").read_bytes() == (SHARED / "golden/nominal-m7.o2bin").read_bytes()
    assert not Path("x.root").exists()


def changed_copy(name, offset, new):
    data = bytearray((CTF / name).read_bytes())
    data[offset : offset + len(new)] = new
    Path("changed.root").write_bytes(data)
    return "changed.root"


def entry_of_basket(data, branch):
    """Where the content of a branch's first basket starts and ends, without the table of a basket of one entry."""
    name = data.index(b"TBasket" + bytes([len(branch)]) + branch.encode())
    key = name - 35
    size, _, _, _, key_bytes = struct.unpack_from(">ihiIh", data, key)
    return key + key_bytes, key + size - 12


def test_payload_that_would_not_come_back_is_kept_as_it_is():
    data = (CTF / "ans1.root").read_bytes()
    # The 37 packed values of qPtA leave the highest bit of their last word unused.
    last_word = entry_of_basket(data, "TPC_block.9.payload")[1] - 4
    odd = changed_copy("ans1.root", last_word, bytes([data[last_word] | 0x80]))
    assert "1 payload would not come back" in run("import", odd, "-o", "a.h5", "--archive").stderr
    run("export", "a.h5", "-o", "back.root")
    assert Path("back.root").read_bytes() == Path(odd).read_bytes() != data
    assert "block 9 (qPtA): differs" in refusal("verify", "a.h5", "--against", CTF / "ans1.root")


def test_verify_finds_a_change_outside_the_tpc():
    run("import", CTF / "ans1.root", "-o", "a.h5")
    assert "byte 90 differs" in refusal("verify", "a.h5", "--against", changed_copy("ans1.root", 90, b"x"))


@pytest.mark.parametrize("dataset", ["ctf/rest/0", "ctf/index", "ctf/dictionary", "frames/tf0/ctf", "frames/tf0/qTotU"])
def test_damaged_archive_gives_no_file(dataset, dictionaries):
    flags = ["--encoding=columns", "--dictionary", dictionaries["dictionary-split.root"]]
    run("import", CTF / "ans01-split.root", "-o", "a.h5", *flags)
    with h5py.File("a.h5", "r+") as file:
        file[dataset][3] ^= 1
    assert "damaged" in refusal("export", "a.h5", "-o", "back.root")
    assert "damaged" in refusal("verify", "a.h5")
    assert "damaged" in refusal("repack", "a.h5", "-o", "b.h5", "--archive")
    assert names_in(".") == ["a.h5"]


@pytest.mark.parametrize("name", ["ctf", "ctf/index"])
def test_salvage_does_without_what_restores_the_file(name):
    run("import", CTF / "ans1-entries.root", "-o", "a.h5")
    frames = frame_names("a.h5")
    damage_header("a.h5", name)
    assert "salvaged 6 of 6" in run("repack", "a.h5", "-o", "r.h5", "--archive", "--salvage", status=1).stderr
    run("verify", "r.h5")
    run("decompress", "a.h5", "-o", "d.h5", "--salvage")
    assert frame_names("r.h5") == frame_names("d.h5") == frames


def test_missing_or_wrong_dictionary_is_named_by_its_stamp(dictionaries):
    stamp = str(ANSWERS["ans1-external.root"]["entries"][0]["dictTimeStamp"])
    job = ["import", CTF / "ans1-external.root", "-o", "a.h5"]
    for flags in ([], ["--dictionary", dictionaries["dictionary-split.root"]]):
        message = refusal(*job, *flags)
        assert all(part in message for part in ("entry 0", stamp, "TPC/Calib/CTFDictionaryTree", "--dictionary"))
    assert "old form" in refusal(*job, "--dictionary", CTF / "dictionary-vector.root")
    assert "is not a dictionary" in refusal(*job, "--dictionary", CTF / "ans1.root")
    old = ["import", CTF / "ans01-2022.root", "-o", "a.h5", "--dictionary", dictionaries["dictionary-2022.root"]]
    assert "--solenoid-bz" in refusal(*old)
    assert "--max-time-bin" in refusal(*old, *TOLD[:2])


def test_bad_files_get_one_line_with_the_place_and_the_cause():
    def message(path):
        line = refusal("import", path, "-o", "a.h5")
        assert line.startswith(f"{path}: ")
        return line

    def with_number(branch, new, skipped=0):
        return changed_copy("ans1.root", entry_of_basket(data, branch)[0] + skipped, new)

    data = (CTF / "ans1.root").read_bytes()
    assert "has no data of the TPC" in message(CTF / "no-tpc.root")
    assert "is a dictionary" in message(CTF / "dictionary-split.root")
    assert "is not a ROOT file" in message(changed_copy("ans1.root", 0, b"toor"))
    assert "no tree named ctf" in message(changed_copy("ans1.root", data.rindex(b"\x05TTree\x03ctf") + 7, b"abc"))
    directory = 100 + struct.unpack_from(">i", data, 28)[0]
    assert "writer died" in message(changed_copy("ans1.root", directory + 26, bytes(4)))
    for letters, cause in ((b"CS", "obsolete compression CS"), (b"??", "unknown compression")):
        assert cause in message(changed_copy("ans1.root", data.index(b"ZL\x08"), letters))
    assert "nFilledBlocks: 24 is an unknown" in message(with_number("TPC_wrapper.mRegistry.nFilledBlocks", b"\x18", 3))
    assert "entry 0: has the unknown ANS version 2.0" in message(
        with_number("TPC_wrapper.mANSHeader.majorVersion", b"\2")
    )
    lying = with_number("TPC_wrapper.mHeader.nUnattachedClusters", b"\x30")
    assert "entry 0: block 14 (qTotU): is damaged: it has 2804 values" in message(lying)
    assert "entry 0: block 5 (padResA): is damaged" in message(with_number("TPC_block.5.payload", b"\1\2\3", 2000))
    Path("cut.root").write_bytes(data[:-1])
    assert "is cut short" in message("cut.root")
    assert "see import" in refusal("compress", CTF / "ans1.root", "-o", "a.h5")
    assert not Path("a.h5").exists()


def test_mutated_file_is_refused_or_restored_exactly():
    """TPCZIP_MUTATIONS sets the number of flipped bits. There is a cut for every ten."""
    flips = int(os.environ.get("TPCZIP_MUTATIONS", "30" if "TPCZIP_SANITIZED" in os.environ else "150"))
    data, chance = (CTF / "ans1-entries.root").read_bytes(), random.Random(9)
    Path("in").mkdir()
    for index in range(flips):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        Path(f"in/flip{index}.root").write_bytes(changed)
    for index in range(flips // 10):
        Path(f"in/cut{index}.root").write_bytes(data[: chance.randrange(len(data))])
    run("import", "in", "-o", "out", "--archive", "--report", "report.json", "--quiet", status=1)
    files = read_json("report.json")["files"]
    refused = [file for file in files if file["status"] == "failed"]
    assert len(files) == flips + flips // 10 and len(files) / 5 < len(refused) < len(files) * 4 / 5
    for file in refused:
        assert file["error"].startswith(file["input"] + ": ") and "internal" not in file["error"]
    run("export", "out", "-o", "back", "--quiet")
    assert len(names_in("back")) == len(files) - len(refused)
    for name in names_in("back"):
        assert Path("back", name).read_bytes() == Path("in", name).read_bytes(), name


def test_example_job_imports_a_tree_and_passes_its_audit():
    Path("ctf/run").mkdir(parents=True)
    shutil.copy(CTF / "ans1-entries.root", "ctf/run")
    shutil.copy(ROOT / "config/examples/import.json", ".")
    run("run", "import.json")
    assert names_in("imported/run") == ["ans1-entries.h5"]
    run("audit", "import.json")


def test_another_ctf_file_is_never_stale():
    run("import", CTF / "ans1.root", "-o", "a.h5")
    shutil.copyfile(CTF / "ans1-split.root", "other.root")
    assert "exists with other contents" in refusal("export", "a.h5", "-o", "other.root", "--overwrite-stale")
    assert Path("other.root").read_bytes() == (CTF / "ans1-split.root").read_bytes()
