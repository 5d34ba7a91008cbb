import json
import os
import random
import shutil
import struct
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
import xxhash
from ans_decoder import COLUMNS
from edits import change, copies, damage_header, edit
from files import contents, frame_names, names_in, read, same_bytes
from flags import SEPARATE_MIRRORS, TOLD
from o2_files import CTF, answers, flat_cluster_hash, sample, sha256
from program import (
    ROOT,
    SHARED,
    assert_each_has,
    is_slow_under_sanitizers,
    refusal,
    refusals,
    report_of,
    run,
    statuses,
)
from root_files import (
    METHODS,
    content_of,
    entry_of_basket,
    patched,
    recompressed,
    repeated,
    sizes_of,
    tree_record,
    with_tree,
)

ANSWERS = answers("ctf/hashes.json")
# Samples that other programs rewrote: the sample that each was made from, and which of its entries each has.
REWRITTEN = {
    "embedded.root": ("ans1-entries.root", range(6)),
    "recovered.root": ("ans1-entries.root", [index % 6 for index in range(14)]),
    "repacked-july2023.root": ("ans01-2023-july.root", [0]),
    "repacked-july2023-filled26.root": ("ans01-2023-july.root", [0]),
    "hadd-pp.root": ("ans1-pp.root", [0]),
    "hadd-zstd.root": ("ans1.root", [0]),
    "key-list-seek-0.root": ("ans1.root", [0]),
}
READABLE = (
    *("ans1", "ans1-entries", "ans1-split", "ans1-2023", "ans1-root636", "ans1-external", "raw-bytes"),
    *("ans01-2023-july", "ans01-2023-october", "ans01-split", "ans01-embedded"),
    *(name.removesuffix(".root") for name in REWRITTEN),
)
SPLIT = ["--dictionary", CTF / "dictionary-split.root"]
pytestmark = pytest.mark.usefixtures("shared")


def answer_for(name):
    if name not in REWRITTEN:
        return ANSWERS[name]
    source, entries = REWRITTEN[name]
    return {**ANSWERS[source], "entries": [ANSWERS[source]["entries"][index] for index in entries]}


@pytest.fixture(scope="module")
def dictionary_2022(tmp_path_factory):
    return sample("dictionary-2022.root", tmp_path_factory.mktemp("dictionary"))


def expect_o2s_entry(frame, entry):
    columns = {name: frame[name][()] for name in COLUMNS}
    columns["nSliceRowClusters"] = columns["nSliceRowClusters"][: entry["nSliceRows"]]
    assert {name: sha256(values) for name, values in columns.items()} == entry["columns"]
    assert frame.attrs["nTracks"] == entry["nTracks"]
    if entry["nSliceRows"] and entry["maxTimeBin"] > 0:
        assert (frame.attrs["solenoidBz"], frame.attrs["maxTimeBin"]) == (entry["solenoidBz"], entry["maxTimeBin"])
    labels = dict(frame["inputAttributes"].attrs)
    assert labels == {key: entry[key] for key in ("run", "creationTime", "firstTForbit", "tfCounter", "detectors")}
    triggers = {name: values[()] for name, values in frame.get("extra/triggers", {}).items()}
    assert len(triggers.get("orbit", ())) == entry["nTriggers"]
    if "triggerColumns" in entry:
        stored = [sha256(triggers[name]) for name in ("storedOrbitStep", "storedCrossing", "storedType")]
        assert stored == list(entry["triggerColumns"].values())
    if "triggers" in entry:
        assert np.stack([triggers[name] for name in ("orbit", "crossing", "type")], 1).tolist() == entry["triggers"]


def expect_o2s_entries(path, entries):
    with h5py.File(path) as file:
        assert sorted(file["frames"]) == sorted(f"tf{index}" for index in range(len(entries)))
        for index, entry in enumerate(entries):
            expect_o2s_entry(file[f"frames/tf{index}"], entry)


def expect_round_trips(sources, *flags):
    """Of the files in the folder `in`. Each has the entries of the sample that `sources` gives for its name."""
    assert run("import", "in", "-o", "ans/", "--archive", *flags).stderr == ""
    run("repack", "ans", "-o", "columns/")
    for name, source in sources.items():
        assert Path("ans", name).with_suffix(".h5").stat().st_size < Path("in", name).stat().st_size + 16_000
        expect_o2s_entries(Path("columns", name).with_suffix(".h5"), answer_for(source)["entries"])
    for encoding in ("ans", "columns"):
        run("export", encoding, "-o", f"from-{encoding}/")
        assert [name for name in sources if not same_bytes(f"from-{encoding}/{name}", f"in/{name}")] == []
    run("verify", "ans", "--against", "in")


@pytest.mark.parametrize("dictionary", [None, "dictionary-2022.root", "dictionary-split.root"])
def test_files_give_o2s_columns_and_come_back_from_either_encoding(dictionary, dictionary_2022):
    names = [f"{name}.root" for name in READABLE if answer_for(f"{name}.root")["dictionary"] == dictionary]
    for name in names:
        sample(name, "in")
    flags = {"dictionary-2022.root": ["--dictionary", dictionary_2022], "dictionary-split.root": SPLIT}
    expect_round_trips({name: name for name in names}, *flags.get(dictionary, []))


def test_file_of_2022_must_be_told_its_field_and_frame_length(dictionary_2022):
    job = ["import", sample("ans01-2022.root", "in"), "-o", "a.h5", "--dictionary", dictionary_2022]
    assert "--solenoid-bz" in refusal(*job)
    assert "--max-time-bin" in refusal(*job, *TOLD[:2])
    expect_round_trips({"ans01-2022.root": "ans01-2022.root"}, "--dictionary", dictionary_2022, *TOLD)


@is_slow_under_sanitizers
def test_many_equal_frames_with_several_to_a_basket_come_back():
    assert run("import", sample("small-frames.root"), "-o", "a.h5").stderr == ""
    exported = report_of("export", "a.h5", "-o", "back.root")
    assert same_bytes("back.root", "small-frames.root")
    assert Path("a.h5").stat().st_size < Path("small-frames.root").stat().st_size / 3
    run("repack", "a.h5", "-o", "first.h5", "--frames=tf0")
    expect_o2s_entries("first.h5", ANSWERS["ans1-2023.root"]["entries"][1:2])
    digests = [frame["digest"] for frame in exported["frames"]]
    assert digests == digests[:1] * 300


def test_file_without_the_tpc_comes_back():
    assert run("import", sample("no-tpc.root", "in"), "-o", "a.h5").stderr == ""
    run("verify", "a.h5", "--against", "in/no-tpc.root")
    run("export", "a.h5", "-o", "back/")
    assert same_bytes("back/no-tpc.root", "in/no-tpc.root")


def test_small_archive_holds_only_what_its_frames_need_of_the_dictionary(dictionary_2022):
    for encoding in ("ans", "columns"):
        words = [CTF / "ans1-external.root", "--dictionary", dictionary_2022, "--encoding", encoding]
        run("import", *words, "-o", f"{encoding}.h5")
    pruned, whole = (json.loads(run("inspect", name, "--json").stdout)["ctf"] for name in ("ans.h5", "columns.h5"))
    assert pruned["dictionary_bytes"] < 12_000 < whole["dictionary_bytes"] / 2


@is_slow_under_sanitizers
def test_file_that_hadd_has_compressed_shrinks_too():
    run("import", sample("hadd-pp.root"), "-o", "a.h5")
    assert Path("a.h5").stat().st_size < 0.92 * Path("hadd-pp.root").stat().st_size


def test_no_sample_is_left_out():
    others = {
        "ans01-2022",
        "ans1-pp",
        "small-frames",
        "wide",
        "no-tpc",
        "dictionary-vector",
        "dictionary-split-from-ccdb",
    }
    expected = {*READABLE, *others, "dictionary-2022", "dictionary-split"}
    assert {path.name.split(".")[0] for path in CTF.glob("*.root*")} == expected


def test_dictionary_is_read_as_the_database_stores_it():
    name = sample("ans01-split.root", "in").name
    expect_round_trips({name: name}, "--dictionary", sample("dictionary-split-from-ccdb.root"))


def write_inputs(files):
    Path("in").mkdir()
    for index, data in enumerate(files):
        Path(f"in/{index}.root").write_bytes(data)
    return [f"in/{index}.root" for index in range(len(files))]


def expect_refused(cases):
    """Each case is a file's bytes and a part of its message. Gives the messages."""
    files, parts = zip(*cases)
    causes = refusals("import", write_inputs(files), "-o", "out/")
    assert_each_has(causes, parts)
    assert names_in("out") == []
    return causes


def test_recompressed_files_and_another_detectors_basket_of_any_form_come_back():
    data = (CTF / "ans1.root").read_bytes()
    changed = {method: recompressed(data, method) for method in METHODS}
    for method, (letters, _) in METHODS.items():
        assert letters in changed[method][len(data) : tree_record(changed[method])], "no basket is compressed"
    write_inputs([*changed.values(), with_embedded_basket("CPV_block.0.nData", 0, b"\x15")])
    expect_round_trips({"0.root": "ans1.root", "1.root": "ans1.root", "2.root": "ans1-entries.root"})


def test_frame_gives_the_same_alone_and_repeated_at_each_vector_width():
    write_inputs([repeated((CTF / "ans1.root").read_bytes(), times) for times in (1, 3)])
    narrow = {"TPCZIP_TEST_VECTOR_BITS": "128"}
    run("import", "in", "-o", "wide/")
    run("import", "in", "-o", "narrow/", env=narrow)
    run("export", "wide", "-o", "back/", env=narrow)
    for name in "01":
        assert same_bytes(f"narrow/{name}.h5", f"wide/{name}.h5") and same_bytes(f"back/{name}.root", f"in/{name}.root")
    with h5py.File("wide/0.h5") as alone, h5py.File("wide/1.h5") as several:
        frames = [*alone["frames"].values(), *several["frames"].values()]
        assert len(frames) == 4 and len({frame.attrs["headerChecksum"] for frame in frames}) == 1


def test_damaged_compressed_record_is_refused():
    files = {method: recompressed((CTF / "ans1.root").read_bytes(), method) for method in METHODS}
    cases = []
    for method, data in {**files, "zstd": (CTF / "hadd-zstd.root").read_bytes()}.items():
        chunk = tree_record(data) + sizes_of(data, tree_record(data))[2]
        # The stream's size, its size when unpacked, and its first byte.
        causes = {5: "beyond the end", 8: "does not fit its record", 6: "is damaged"}
        causes[9] = f"its {method} stream does not unpack"
        cases += [(patched(data, chunk + at, [data[chunk + at] ^ 0x10]), cause) for at, cause in causes.items()]
    assert all(cause.startswith("the tree ctf: ") for cause in expect_refused(cases))


def with_embedded_basket(branch, from_form, new):
    """A copy of embedded.root with other bytes at this distance from the last byte of a basket's key."""
    data = (CTF / "embedded.root").read_bytes()
    tree = content_of(data, tree_record(data))
    key = tree.index(b"\x07TBasket" + bytes([len(branch)]) + branch.encode()) - 34
    return with_tree(data, patched(tree, key + sizes_of(tree, key)[2] - 1 + from_form, new))


def test_bad_embedded_basket_is_named():
    cases = [
        ("run", 0, b"\x15", "its embedded basket has the unknown form 21"),
        ("run", -4, b"\1", "is damaged: the sizes of its basket do not agree"),
        ("run", -8, b"\1", "is damaged: the sizes of its basket do not agree"),
        ("TPC_block.9.payload", 5, b"\1", "is damaged: the entries of its basket are out of order"),
    ]
    expect_refused((with_embedded_basket(branch, at, new), f"{branch}: {cause}") for branch, at, new, cause in cases)


@is_slow_under_sanitizers
def test_archive_of_a_large_frame_is_smaller_than_the_file():
    original = sample("ans1-pp.root", "in")
    expect_round_trips({original.name: original.name})
    assert read("ans/ans1-pp.h5", "frames/tf0/ans").size <= 1_815_000
    assert Path("ans/ans1-pp.h5").stat().st_size <= 0.86 * original.stat().st_size


@pytest.fixture
def original(made):
    """The path of a sample of six entries. Its import is a.h5."""
    shutil.copyfile(made("import", CTF / "ans1-entries.root", "--threads=1"), "a.h5")
    return CTF / "ans1-entries.root"


def test_decompress_and_inspect_take_the_file_itself(original):
    run("decompress", original, "-o", "direct/")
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


def test_archive_is_the_same_for_any_threads_and_shape(original):
    run("import", original, "-o", "five.h5", "--threads=5", "--set=execution.kernels=team", env=SEPARATE_MIRRORS)
    run("export", "five.h5", "-o", "back.root", "--threads=5", env=SEPARATE_MIRRORS)
    assert same_bytes("five.h5", "a.h5") and same_bytes("back.root", original)


def test_folders_restart_and_the_memory_limit():
    for name in ("ans1.root", "ans01-split.root", "dictionary-split.root"):
        sample(name, "in")
    job = ["import", "in", "-o", "out", "--dictionary", "in/dictionary-split.root"]
    assert "over the limit" in run(*job, "--set=execution.memory_limit_gib=0.01", status=1).stderr
    for status in ("done", "skipped"):
        assert statuses(report_of(*job)) == [status] * 2
        assert statuses(report_of("export", "out", "-o", "back")) == [status] * 2
    assert names_in("back") == ["ans01-split.root", "ans1.root"]
    run("verify", "out", "--against", "in")
    assert "o2.variant" in run(*job, "--o2-variant", "no-clamps", status=1).stderr
    # Another CTF file is never stale.
    for flags in ([], ["--overwrite-stale"]):
        assert "exists with other contents" in refusal("export", "out/ans1.h5", "-o", "back/ans01-split.root", *flags)
    assert same_bytes("back/ans01-split.root", CTF / "ans01-split.root")


def test_archive_of_some_frames_says_that_it_cannot_be_restored():
    original = CTF / "ans1-entries.root"
    assert "cannot be restored" in run("import", original, "-o", "some.h5", "--frames", "tf0,tf4..").stderr
    assert frame_names("some.h5") == ["tf0", "tf4", "tf5"]
    assert "cannot be restored" in run("verify", "some.h5").stderr
    assert "frame tf3: is missing" in run("verify", "some.h5", "--against", original, status=1).stderr
    run("import", original, "-o", "all.h5", "--frames", "tf0..")
    assert "cannot be restored" in run("repack", "all.h5", "-o", "less.h5", "--frames", "tf1", "--archive").stderr
    for path in ("some.h5", "less.h5"):
        assert "cannot be restored" in refusal("export", path, "-o", "x.root")
    assert "whole" in refusal("export", "all.h5", "-o", "x.root", "--frames", "tf0", status=2)
    run("export", "all.h5", "-o", "x.o2bin", "--frames", "tf0")
    assert Path("x.o2bin").read_bytes() == (SHARED / "golden/nominal-m7.o2bin").read_bytes()
    assert not Path("x.root").exists()


def test_payload_that_would_not_come_back_is_kept_as_it_is():
    data = (CTF / "ans1.root").read_bytes()
    # The 37 packed values of qPtA leave the highest bit of their last word unused.
    last_word = entry_of_basket(data, "TPC_block.9.payload")[1] - 4
    (odd,) = write_inputs([patched(data, last_word, [data[last_word] | 0x80])])
    assert "1 payload would not come back" in run("import", odd, "-o", "a.h5", "--archive").stderr
    run("export", "a.h5", "-o", "back.root")
    assert Path("back.root").read_bytes() == Path(odd).read_bytes() != data
    assert "block 9 (qPtA): differs" in refusal("verify", "a.h5", "--against", CTF / "ans1.root")


OFFSET, MODE, DICTIONARY_WORDS, KEPT_WORDS = 0, 5, 15, 19
WITHOUT_DICTIONARY = 5


def recipe_of(path, frame="tf0"):
    """Its first word, its records, and the kept words of each block."""
    words = read(path, f"frames/{frame}/ctf")
    records = words[1:461].reshape(23, 20)
    return words[:1], records, np.split(words[461:-2], np.cumsum(records[:-1, KEPT_WORDS]))


def write_recipe(path, frame, first, records, kept):
    records[:, KEPT_WORDS] = [len(words) for words in kept]
    sealed = np.concatenate([first, records.ravel(), *kept]).astype("<u4").tobytes()
    sealed += struct.pack("<Q", xxhash.xxh3_64_intdigest(sealed))
    edit(path, {f"frames/{frame}/ctf": np.frombuffer(sealed, "<u4")})


def store_dictionaries(path, original):
    """As release 1 did."""
    for frame in frame_names(path):
        first, records, kept = recipe_of(path, frame)
        for block in np.flatnonzero(records[:, MODE] == WITHOUT_DICTIONARY):
            kept[block] = np.fromfile(original, ">u4", records[block, DICTIONARY_WORDS], offset=records[block, OFFSET])
            records[block, MODE] = 0
        write_recipe(path, frame, first, records, kept)


def test_no_embedded_dictionary_of_o2s_is_stored():
    for name in ("ans1-pp", "ans1-split", "ans1-2023", "ans01-embedded"):
        run("import", CTF / f"{name}.root", "-o", f"{name}.h5", "--encoding=columns")
        records = np.concatenate([recipe_of(f"{name}.h5", frame)[1] for frame in frame_names(f"{name}.h5")])
        embedding = records[records[:, DICTIONARY_WORDS] != 0]
        assert {(mode, kept) for mode, kept in embedding[:, [MODE, KEPT_WORDS]]} == {(WITHOUT_DICTIONARY, 1)}, name


def test_repack_drops_stored_dictionaries_with_and_without_parts(original):
    shutil.copy("a.h5", "old.h5")
    store_dictionaries("old.h5", original)
    assert read("old.h5", "frames/tf0/ctf").size > read("a.h5", "frames/tf0/ctf").size + 100
    run("verify", "old.h5", "--against", original)
    run("repack", "old.h5", "-o", "new.h5", "--archive", env=SEPARATE_MIRRORS)
    run("repack", "old.h5", "-o", "joined.h5", "--archive", "--set=execution.part_clusters=3000")
    assert same_bytes("joined.h5", "new.h5")
    for frame in frame_names("a.h5"):
        assert np.array_equal(read("new.h5", f"frames/{frame}/ctf"), read("a.h5", f"frames/{frame}/ctf"))
    run("export", "new.h5", "-o", "back.root")
    assert same_bytes("back.root", original)
    Path("job.json").write_text('{"task": "repack", "input": "old.h5", "output": "found.h5"}')
    for command_name in ("run", "audit"):
        run(command_name, "job.json", "--archive", "--find-tracks")
    first, records, kept = recipe_of("old.h5")
    records[5, 2] ^= 1  # The payload's hash.
    write_recipe("old.h5", "tf0", first, records, kept)
    run("audit", "job.json", "--archive", "--find-tracks", status=1)


def test_dictionary_that_the_values_do_not_give_stays_stored(original):
    store_dictionaries("a.h5", original)
    first, records, kept = recipe_of("a.h5")
    kept[5][0] ^= 1
    write_recipe("a.h5", "tf0", first, records, kept)
    run("repack", "a.h5", "-o", "new.h5", "--archive")
    _, records, kept_now = recipe_of("new.h5")
    assert records[5:7, MODE].tolist() == [0, WITHOUT_DICTIONARY] and np.array_equal(kept_now[5], kept[5])


def test_wrong_stand_in_for_a_dictionary_gives_no_file(original):
    def with_kept(words, path):
        first, records, kept = recipe_of(path)
        write_recipe(path, "tf0", first, records, [*kept[:5], np.array(words, "u4"), *kept[6:]])

    paths = copies("a.h5", [partial(with_kept, words) for words in ([], [0], [1, 2])])
    causes = [refusal("export", path, "-o", "out/back.root") for path in paths]
    assert all("block 5 (padResA)" in cause and "damaged" in cause for cause in causes) and names_in("out") == []


def test_verify_finds_a_change_outside_the_tpc(original):
    (changed,) = write_inputs([patched(original.read_bytes(), 90, b"x")])
    assert "byte 90 differs" in refusal("verify", "a.h5", "--against", changed)


def test_damaged_archive_gives_no_file():
    run("import", CTF / "ans01-split.root", "-o", "a.h5", "--encoding=columns", *SPLIT)
    datasets = ["ctf/rest/0", "ctf/index", "ctf/dictionary", "frames/tf0/ctf", "frames/tf0/qTotU"]
    paths = copies("a.h5", [partial(change, dataset=name, index=3, value=lambda old: old ^ 1) for name in datasets])
    causes = [refusal("export", path, "-o", "out/back.root") for path in paths]
    causes += refusals("verify", paths) + refusals("repack", paths, "-o", "out/", "--archive")
    assert all("damaged" in cause for cause in causes) and names_in("out") == []


@pytest.mark.parametrize("name", ["ctf", "ctf/index"])
def test_salvage_does_without_what_restores_the_file(original, name):
    frames = frame_names("a.h5")
    damage_header("a.h5", name)
    assert "salvaged 6 of 6" in run("repack", "a.h5", "-o", "r.h5", "--archive", "--salvage", status=1).stderr
    run("verify", "r.h5")
    run("decompress", "a.h5", "-o", "d.h5", "--salvage")
    assert frame_names("r.h5") == frame_names("d.h5") == frames


def test_missing_or_wrong_dictionary_is_named_by_its_stamp():
    stamp = str(ANSWERS["ans1-external.root"]["entries"][0]["dictTimeStamp"])
    job = ["import", CTF / "ans1-external.root", "-o", "a.h5"]
    for flags in ([], SPLIT):
        message = refusal(*job, *flags)
        assert all(part in message for part in ("entry 0", stamp, "TPC/Calib/CTFDictionaryTree", "--dictionary"))
    assert "old form" in refusal(*job, "--dictionary", CTF / "dictionary-vector.root")
    assert "is not a dictionary" in refusal(*job, "--dictionary", CTF / "ans1.root")


def test_bad_files_get_one_line_with_the_place_and_the_cause():
    def with_number(branch, new, skipped=0):
        return patched(data, entry_of_basket(data, f"TPC_{branch}")[0] + skipped, new)

    data = (CTF / "ans1.root").read_bytes()
    directory = 100 + struct.unpack_from(">i", data, 28)[0]
    lying = with_number("wrapper.mHeader.nUnattachedClusters", b"\x30")
    cases = [
        ((CTF / "dictionary-split.root").read_bytes(), "is a dictionary"),
        (patched(data, 0, b"toor"), "is not a ROOT file"),
        (patched(data, data.rindex(b"\x05TTree\x03ctf") + 7, b"abc"), "no tree named ctf"),
        (patched(data, directory + 26, bytes(4)), "writer died"),
        (patched(data, data.index(b"ZL\x08"), b"CS"), "obsolete compression CS"),
        (patched(data, data.index(b"ZL\x08"), b"??"), "unknown compression"),
        (with_number("wrapper.mRegistry.nFilledBlocks", b"\x18", 3), "nFilledBlocks: 24 is an unknown"),
        (with_number("wrapper.mANSHeader.majorVersion", b"\2"), "entry 0: has the unknown ANS version 2.0"),
        (lying, "entry 0: block 14 (qTotU): is damaged: it has 2804 values"),
        (with_number("block.5.payload", b"\1\2\3", 2000), "entry 0: block 5 (padResA): is damaged"),
        (data[:-1], "is cut short"),
    ]
    expect_refused(cases)
    assert "see import" in refusal("compress", CTF / "ans1.root", "-o", "a.h5")
    assert not Path("a.h5").exists()


def test_mutated_file_is_refused_or_restored_exactly():
    """TPCZIP_MUTATIONS sets the number of flipped bits. There is a cut for every ten."""
    flips = int(os.environ.get("TPCZIP_MUTATIONS", "30" if "TPCZIP_SANITIZED" in os.environ else "60"))
    data, chance = (CTF / "ans1-entries.root").read_bytes(), random.Random(9)
    cuts = [data[: chance.randrange(len(data))] for _ in range(flips // 10)]
    places = chance.sample(range(len(data)), flips)
    paths = write_inputs(cuts + [patched(data, at, [data[at] ^ 1 << chance.randrange(8)]) for at in places])
    files = report_of("import", "in", "-o", "out", "--archive", status=1)["files"]
    refused = [file for file in files if file["status"] == "failed"]
    assert len(files) == len(paths) and len(files) / 5 < len(refused) < len(files) * 4 / 5
    for file in refused:
        assert file["error"].startswith(file["input"] + ": ") and "internal" not in file["error"]
    run("export", "out", "-o", "back")
    assert len(names_in("back")) == len(files) - len(refused)
    assert [name for name in names_in("back") if not same_bytes(f"back/{name}", f"in/{name}")] == []


def test_example_job_imports_a_tree_and_passes_its_audit():
    Path("ctf/run").mkdir(parents=True)
    shutil.copy(CTF / "ans1-entries.root", "ctf/run")
    shutil.copy(ROOT / "config/examples/import.json", ".")
    run("run", "import.json")
    assert names_in("imported/run") == ["ans1-entries.h5"]
    run("audit", "import.json")
