import shutil

import h5py
import numpy as np
import pytest
from files import change, clusters, contents, frame_names, in_canonical_order, write_frame
from program import refusal, report_of, run

pytestmark = pytest.mark.usefixtures("one_file")
ENCODINGS = ["columns", "ans"]


@pytest.mark.parametrize("sample", ["pbpb-2m", "pp-500k", "triggered-lowfield-200k"])
def test_samples_come_back(shared, sample):
    original = shared / f"frames/{sample}.h5"
    stored = {"pbpb-2m": 1_747_065, "pp-500k": 438_448, "triggered-lowfield-200k": 566_982}[sample]
    frames = report_of("compress", "--lossy", original, "-o", "lossy.h5")["frames"]
    assert sum(frame["clusters"]["attached"] + frame["clusters"]["unattached"] for frame in frames) == stored
    run("verify", "lossy.h5", "--against", original)

    run("compress", original, "-o", "c.h5", "--lossless", "--archive")
    run("decompress", "c.h5", "-o", "d.h5")
    for name in frame_names(original):
        assert np.array_equal(clusters("d.h5", name), in_canonical_order(clusters(original, name)))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_outputs_do_not_depend_on_how_they_are_made(encoding):
    separate = {"TPCZIP_TEST_SEPARATE_MIRRORS": "1"}
    ways = [
        (["--threads=1", "--set=execution.overlap=false"], {}),
        (["--threads=2"], {}),
        (["--threads=7"], {}),
        (["--threads=2"], separate),
        (["--threads=2", "--set=execution.kernels=team"], separate),
        (["--threads=2", "--set=decompression.decoder=reference"], separate),
    ]
    results = []
    for words, env in ways:
        for step in (
            ["compress", "--lossy", "a.h5", "-oc.h5", "--encoding", encoding, "--set=compression.verify=true"],
            ["decompress", "c.h5", "-od.h5", "--with-tracks"],
            ["decompress", "c.h5", "-of.h5", "--set=decompression.qmax_cut=9"],
            ["repack", "c.h5", "-or.h5", "--encoding", ENCODINGS[encoding == "columns"]],
        ):
            run(*step, *words, "--overwrite", env=env)
        run("verify", "r.h5", "--against=a.h5", *words, env=env)
        results.append([contents(f"{name}.h5") for name in "cdfr"])
    assert [result == results[0] for result in results] == [True] * len(ways)


@pytest.mark.parametrize("setting", ["truncate=true", "differences=false", "track_model=false", "sort_order=zpadtime"])
def test_repack_keeps_the_columns(setting):
    run("compress", "--lossy", "a.h5", "-o", "columns.h5", "--set", f"compression.{setting}")
    run("compress", "--lossy", "a.h5", "-o", "direct.h5", "--set", f"compression.{setting}", "--encoding", "ans")
    run("repack", "columns.h5", "-o", "ans.h5", "--encoding", "ans")
    run("repack", "ans.h5", "-o", "back.h5")
    assert contents("ans.h5") == contents("direct.h5") != contents("columns.h5")
    assert contents("back.h5") == contents("columns.h5")


def test_filters_cut_what_they_name():
    run("compress", "a.h5", "-o", "c.h5", "--lossless")
    every = in_canonical_order(clusters("a.h5"))
    middle = int(np.median(every[:, 1])) // 64
    cuts = ["sectors=0,1,2,3,20,21,22", f"time_cut={middle}", "qtot_cut=30"]
    report = report_of("decompress", "c.h5", "-o", "d.h5", *(f"--set=decompression.{cut}" for cut in cuts))
    kept = np.isin(every[:, 0] // 152, [0, 1, 2, 3, 20, 21, 22]) & (every[:, 1] < 64 * middle) & (every[:, 6] > 30)
    assert kept.any() and np.array_equal(clusters("d.h5"), every[kept])
    assert report["frames"][0]["clusters"]["filtered"] == np.sum(~kept)


def test_attributes_and_extras_come_back():
    with h5py.File("a.h5", "r+") as file:
        file.attrs["run"] = 544013
        file["frames/tf1/extra/orbit"] = [1, 2]
    run("compress", "--lossy", "a.h5", "-o", "c.h5")
    run("repack", "c.h5", "-o", "r.h5", "--archive")
    run("decompress", "r.h5", "-o", "d.h5")
    with h5py.File("d.h5") as file:
        assert file.attrs["run"] == 544013
        assert list(file["frames/tf1/extra/orbit"]) == [1, 2]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("frame", [None, (0,), (1,), (1, [1]), (2, [0, 0])], ids=str)
def test_every_command_takes_next_to_nothing(frame, encoding):
    with h5py.File("few.h5", "w") as file:
        file.create_group("frames")
    if frame:
        write_frame("few.h5", *frame)
    for words in (
        ["compress", "--lossy", "few.h5", "-o", "c.h5", "--encoding", encoding],
        ["repack", "c.h5", "-o", "r.h5", "--archive"],
        ["decompress", "c.h5", "-o", "d.h5", "--with-tracks"],
        ["verify", "r.h5", "--against", "few.h5"],
        ["export", "d.h5", "-o", "o2/"],
        ["inspect", "few.h5", "c.h5"],
        ["inspect", "c.h5", "--json"],
        ["tune", "few.h5", "--set=tune.charge_bits=4"],
    ):
        printed = run(*words, "--report", "/dev/stdout").stdout.lower()
        assert "nan" not in printed and " inf" not in printed
    assert frame_names("d.h5") == (["tf0"] if frame else [])
    assert not frame or len(clusters("d.h5")) == frame[0]


def test_verify_names_the_first_cluster_that_differs():
    run("compress", "a.h5", "-o", "c.h5", "--lossless")
    change("a.h5", "frames/tf1/clusters/qTot", 0, lambda _: 54321)
    message = refusal("verify", "c.h5", "--against", "a.h5")
    assert message.startswith("c.h5: frame tf1: against a.h5: ") and "54321" in message


def test_verify_notices_a_missing_frame_unless_the_check_leaves_it_out():
    run("compress", "a.h5", "-o", "some.h5", "--frames", "tf1")
    run("verify", "some.h5", "--against", "a.h5", "--frames", "tf1")
    missing = run("verify", "some.h5", "--against", "a.h5", status=1).stderr.splitlines()
    assert missing == [f"tpczip: error: some.h5: frame {name}: is missing, but a.h5 has it" for name in ("tf0", "tf2")]
    run("compress", "a.h5", "-o", "c.h5")
    shutil.copy("c.h5", "whole.h5")
    for path in ("c.h5", "a.h5"):
        with h5py.File(path, "r+") as file:
            del file["frames/tf2" if path == "c.h5" else "frames/tf0"]
    assert run("verify", "c.h5", "--against", "a.h5", status=1).stderr.splitlines() == [
        "tpczip: error: c.h5: frame tf0: is not in a.h5",
        "tpczip: error: c.h5: frame tf2: is missing, but a.h5 has it",
    ]
    assert refusal("verify", "whole.h5", "--against", "a.h5") == "whole.h5: frame tf0: is not in a.h5"


def test_simulation_depends_on_its_seed_alone():
    run("simulate", "-o", "same.h5", "--clusters", "2e4", "--frames", 3, "--threads", 3)
    run("simulate", "-o", "other.h5", "--clusters", 20_000, "--seed", 2, "--triggered", "--solenoid-bz", -2)
    assert contents("same.h5") == contents("a.h5")
    assert not np.array_equal(clusters("a.h5", "tf0"), clusters("a.h5", "tf1"))
    with h5py.File("other.h5") as file:
        assert (file["frames/tf0"].attrs["solenoidBz"], file["frames/tf0"].attrs["maxTimeBin"]) == (-2, 0)
        assert len(file["frames/tf0/clusters/time"]) == 20_000
