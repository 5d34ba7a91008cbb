from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import change, edit, write_frame
from files import N, attributes_of, clusters, contents, frame_names, has_the_clusters_of, in_canonical_order
from flags import SEPARATE_MIRRORS
from program import errors, refusal, report_of, run

pytestmark = pytest.mark.usefixtures("one_file")
ENCODINGS = ["columns", "ans"]


def test_sample_comes_back(shared):
    """tests/golden takes all three samples through the library."""
    original = shared / "frames/triggered-lowfield-200k.h5"
    frames = report_of("compress", "--lossy", original, "-o", "lossy.h5")["frames"]
    assert sum(frame["clusters"]["attached"] + frame["clusters"]["unattached"] for frame in frames) == 566_982
    run("verify", "lossy.h5", "--against", original)

    run("compress", original, "-o", "c.h5", "--lossless", "--archive")
    run("decompress", "c.h5", "-o", "d.h5")
    assert all(has_the_clusters_of("d.h5", original, name) for name in frame_names(original))


@pytest.mark.parametrize(("encoding", "flags"), [("columns", []), ("ans", ["--find-tracks"])])
def test_outputs_do_not_depend_on_how_they_are_made(encoding, flags):
    ways = [
        (["--threads=1", "--set=execution.overlap=false"], {}),
        (["--threads=2"], {}),
        (["--threads=7"], {}),
        (["--threads=2"], SEPARATE_MIRRORS),
        (["--threads=2", "--set=execution.kernels=team"], SEPARATE_MIRRORS),
        (["--threads=2", "--set=decompression.decoder=reference"], SEPARATE_MIRRORS),
    ]
    results = []
    for words, env in ways:
        for step in (
            ["compress", "--lossy", "a.h5", "-oc.h5", "--encoding", encoding, "--set=compression.verify=true", *flags],
            ["decompress", "c.h5", "-od.h5", "--with-tracks"],
            ["decompress", "c.h5", "-of.h5", "--set=decompression.qmax_cut=9"],
            ["repack", "c.h5", "-or.h5", "--encoding", ENCODINGS[encoding == "columns"]],
        ):
            run(*step, *words, "--overwrite", env=env)
        run("verify", "r.h5", "--against=a.h5", *words, env=env)
        results.append([contents(f"{name}.h5") for name in "cdfr"])
    assert ("frames/tf0@nFoundTracks" in results[0][0]) == bool(flags)
    assert [result == results[0] for result in results] == [True] * len(ways)


@pytest.mark.parametrize("setting", ["truncate=true", "differences=false", "track_model=false", "sort_order=zpadtime"])
def test_repack_keeps_the_columns(setting):
    run("compress", "--lossy", "a.h5", "-o", "columns.h5", "--set", f"compression.{setting}")
    run("compress", "--lossy", "a.h5", "-o", "direct.h5", "--set", f"compression.{setting}", "--encoding", "ans")
    run("repack", "columns.h5", "-o", "ans.h5", "--encoding", "ans")
    run("repack", "ans.h5", "-o", "back.h5")
    assert contents("ans.h5") == contents("direct.h5") != contents("columns.h5")
    assert contents("back.h5") == contents("columns.h5")


def test_filters_cut_what_they_name(archive):
    every = in_canonical_order(clusters("a.h5"))
    middle = int(np.median(every[:, 1])) // 64
    cuts = ["sectors=0,1,2,3,20,21,22", f"time_cut={middle}", "qtot_cut=30"]
    report = report_of("decompress", "c.h5", "-o", "d.h5", *(f"--set=decompression.{cut}" for cut in cuts))
    kept = np.isin(every[:, 0] // 152, [0, 1, 2, 3, 20, 21, 22]) & (every[:, 1] < 64 * middle) & (every[:, 6] > 30)
    assert kept.any() and np.array_equal(clusters("d.h5"), every[kept])
    assert report["frames"][0]["clusters"]["filtered"] == np.sum(~kept)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_command_takes_next_to_nothing(encoding):
    frames = [None, (0,), (1,), (1, [1]), (2, [0, 0])]
    Path("in").mkdir()
    for index, frame in enumerate(frames):
        with h5py.File(f"in/{index}.h5", "w") as file:
            file.create_group("frames")
        if frame:
            write_frame(f"in/{index}.h5", *frame)
    # The sums over a job must have no NaN either, so the files without clusters also get jobs of their own.
    for names in ("0.h5", "1.h5", "[234].h5"):
        for call in (
            f"compress --lossy in/{names} -o c/ --encoding {encoding}",
            f"repack c/{names} -o r/ --archive",
            f"decompress c/{names} -o d/ --with-tracks",
            f"verify r/{names} --against in",
            f"export d/{names} -o o2/",
            f"inspect in/{names} c/{names}",
            f"inspect c/{names} --json",
            f"tune in/{names} --set=tune.charge_bits=4",
        ):
            printed = run(*call.split(), "--report", "/dev/stdout").stdout.lower()
            assert "nan" not in printed and " inf" not in printed
    assert frame_names("d/0.h5") == []
    assert [len(clusters(f"d/{index}.h5")) for index in (1, 2, 3, 4)] == [0, 1, 1, 2]


def test_verify_names_the_first_cluster_that_differs(archive):
    change("a.h5", "frames/tf1/clusters/qTot", 0, lambda _: 54321)
    message = refusal("verify", "c.h5", "--against", "a.h5")
    assert message.startswith("c.h5: frame tf1: against a.h5: ") and "54321" in message


def test_verify_notices_a_frame_that_either_file_lacks(archive):
    edit("a.h5", {"frames/tf0": None})
    assert refusal("verify", "c.h5", "--against", "a.h5") == "c.h5: frame tf0: is not in a.h5"
    edit("c.h5", {"frames/tf2": None})
    lines = errors("verify", "c.h5", "--against", "a.h5")
    assert lines == ["c.h5: frame tf0: is not in a.h5", "c.h5: frame tf2: is missing, but a.h5 has it"]


def test_simulation_depends_on_its_seed_alone():
    run("simulate", "-o", "same.h5", "--clusters", f"{N:.0e}", "--frames", 3, "--threads", 3)
    run("simulate", "-o", "other.h5", "--clusters", N, "--seed", 2, "--triggered", "--solenoid-bz", -2)
    assert contents("same.h5") == contents("a.h5")
    assert not np.array_equal(clusters("a.h5", "tf0"), clusters("a.h5", "tf1"))
    header = attributes_of("other.h5")
    assert (header["solenoidBz"], header["maxTimeBin"], len(clusters("other.h5"))) == (-2, 0, N)
