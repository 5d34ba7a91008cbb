"""What tpczip once wrote keeps its meaning. Neither these files nor these hashes may ever change."""

import hashlib
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from ans_decoder import COLUMNS
from files import FIELDS, clusters, contents, frame_names, in_canonical_order, read, unpacked
from flags import DECODERS
from lost_parts import lost_parts
from program import FROZEN, refusal, report_of, run, statuses

CLUSTER_HASHES = {
    "v1-ans-lossless-by-pad.h5": "911fd71ed32bb18dc45b9f32c7624d7d9a9eb112337669f20891b7dd51fc9e13",
    "v1-ans-no-differences.h5": "90e6c26708c4682defa898712847c88e35027e6c0dbd699d9cfeb81e15a3a7a1",
    "v1-ans.h5": "f63e8d310abb5975810b30f38ef7f4284dc9dfc0292e8523a42b4ff2799c5aa0",
    "v1-columns.h5": "90e6c26708c4682defa898712847c88e35027e6c0dbd699d9cfeb81e15a3a7a1",
    "v1-imported-ans.h5": "274eb22ee42e624818935e8a5f770f873252783568638f40708ae3ff8d053d3a",
    "v1-no-tracks.h5": "274eb22ee42e624818935e8a5f770f873252783568638f40708ae3ff8d053d3a",
    "v1-odd-by-pad.h5": "93d9db34ec56353c7ba54386784427d760122d7c3075c5957436389e8bff20b8",
    "v1-odd-by-time.h5": "5af48c32540a749b4350292cf95e309233ca8a6e8d09865d60ab605e33fb9a19",
    "v1-odd-columns.h5": "d44ac3c62ff0c1d64919a2a4020b07cf6661c29de371087ba879c57fe071cff4",
    "v1-odd-nearly-by-time.h5": "4f2b17e4139ecf3dcb56e03cb2483cd74acf507a8443499e9a5b7f42b1bb1351",
    "v1-odd-no-differences.h5": "d44ac3c62ff0c1d64919a2a4020b07cf6661c29de371087ba879c57fe071cff4",
    "v1-odd-unsorted.h5": "d44ac3c62ff0c1d64919a2a4020b07cf6661c29de371087ba879c57fe071cff4",
    "v1-patterns.h5": "1a7b4d973a0a68b041096f72405771287c2e680c9bea5b52fdd24b2ce5ff9f81",
    "v1-patterns-truncated.h5": "f457a0810d7ab3daa0b7f29b12bc971a41d213c0cfcd1f32b7d63df7d2fbc826",
    "v1-raw.h5": "353dfe831bb1bb88b8c1d8a1484112cbf723a793eed3a0d31898967f5cc9b84f",
    "v1-repacked.h5": "d44ac3c62ff0c1d64919a2a4020b07cf6661c29de371087ba879c57fe071cff4",
    "m2-found-tracks.h5": "c2927be8c1e8553cab77373d1f766649e4cb56bca8c3d9f170818fddb408caa2",
    "m2-odd-by-pad.h5": "d44ac3c62ff0c1d64919a2a4020b07cf6661c29de371087ba879c57fe071cff4",
    "m2-odd-by-time.h5": "5af48c32540a749b4350292cf95e309233ca8a6e8d09865d60ab605e33fb9a19",
    "m2-odd-no-differences.h5": "d44ac3c62ff0c1d64919a2a4020b07cf6661c29de371087ba879c57fe071cff4",
    "m2-patterns.h5": "1a7b4d973a0a68b041096f72405771287c2e680c9bea5b52fdd24b2ce5ff9f81",
    "m2-pulser.h5": "99df642c63ea9a8e1b4b13e0c621bfeb376f30c7906156d9a65c20b61c2af95b",
    "m2-repacked.h5": "f63e8d310abb5975810b30f38ef7f4284dc9dfc0292e8523a42b4ff2799c5aa0",
    "m2-six-bits.h5": "c060c818c4560676b64c586e26784d5e8772075de76267b4bf4c398304c25621",
    "m2-three-bits.h5": "3f2cf31fef67ab732010daf93ff0e006d682781819dbe3ec58415a536cba0d3c",
}

COLUMN_HASHES = {
    "v1-ans-lossless-by-pad.h5": "8781074f402b0b081cbf26d7189cc72c526eb185a4164225fdbbe095447a6606",
    "v1-ans-no-differences.h5": "3229af7724df668f2d01958036db1441b857482f4a5f72429a46d4048160646d",
    "v1-ans.h5": "2f62fa846021bc9e6d317d2c11887f2393fe1170761c38c42ac6ec61f174b8b7",
    "v1-columns.h5": "b6d307020cf8618e5c8bd4c7a805d30fb8eed5b4be498bdd0806577980265f77",
    "v1-imported-ans.h5": "63db575d076e6ff5cfeb0d2c260221ad602daac5cbc289343596c72ecd619fe8",
    "v1-no-tracks.h5": "63db575d076e6ff5cfeb0d2c260221ad602daac5cbc289343596c72ecd619fe8",
    "v1-odd-by-pad.h5": "2f13d7b07174550ee6b0bf95cdf651034ce74128f6a261dc7781b71838b1c356",
    "v1-odd-by-time.h5": "a6b89beb2ef19b939aa0a39f90834940508d3b15991c92751e2d5785538f2017",
    "v1-odd-columns.h5": "f494d029eaaa52344e5cf665b6cea8ed0094efafc39b3bb85f30c7b4a9ec2eba",
    "v1-odd-nearly-by-time.h5": "43dcbf65e6400a2c97413795b60b947831dcc04e95b84ab57191c9d9d5b0de45",
    "v1-odd-no-differences.h5": "15e563fae14ce374e2f3d86ea6eb57ebd2182512b0607f6424d4991ce26c89d8",
    "v1-odd-unsorted.h5": "476e2835cc24086c5d5e21630baa5d7caba8a155fa50a4dbd5430c5ddbefa8cb",
    "v1-patterns.h5": "f3ef5a836a2a541a17d2ad1704350c5751c9231a4bd634b60aa7aacf5f85dc28",
    "v1-patterns-truncated.h5": "1567b63508351bd93d8a0cb5909f4fa7cf8f1bcf0aea101b090f8b8fbdc9e884",
    "v1-raw.h5": "12b8b21e0da3ec5b806134e0ae98521fbca04abfb17fa402fa843cd8f4e6ee03",
    "v1-repacked.h5": "f494d029eaaa52344e5cf665b6cea8ed0094efafc39b3bb85f30c7b4a9ec2eba",
    "m2-found-tracks.h5": "437f9b95311b009a98f5686bda730213e4686abf018d49886370a1af5e6955c3",
    "m2-odd-by-pad.h5": "742c4c73bf29446ffbd4d06e58cb9570ee73bb3cc1712306f0a7be07b6b5b0ae",
    "m2-odd-by-time.h5": "a6b89beb2ef19b939aa0a39f90834940508d3b15991c92751e2d5785538f2017",
    "m2-odd-no-differences.h5": "15e563fae14ce374e2f3d86ea6eb57ebd2182512b0607f6424d4991ce26c89d8",
    "m2-patterns.h5": "f3ef5a836a2a541a17d2ad1704350c5751c9231a4bd634b60aa7aacf5f85dc28",
    "m2-pulser.h5": "d55a8f4120bb832280009586403174fb79713a07aa23ea40afdeae3e3cbbfa34",
    "m2-repacked.h5": "2f62fa846021bc9e6d317d2c11887f2393fe1170761c38c42ac6ec61f174b8b7",
    "m2-six-bits.h5": "cb9ae8cbb2dc25d0d8c1aabbfbebf66741a4255041f261a35157e7040ff1cca9",
    "m2-three-bits.h5": "9234f694f11b2d860e59214fedf5ab0f5092763a529f690f1b22f915ad5a5707",
}

ODD = "compress input-odd.h5"
JOBS = {
    "v1-odd-columns.h5": f"{ODD} --lossless",
    "v1-odd-by-time.h5": f"{ODD} --archive",
    "v1-odd-nearly-by-time.h5": f"{ODD} --archive --set=compression.sort_order=ztimepad"
    " --set=compression.charge_bits=6",
    "v1-odd-by-pad.h5": f"{ODD} --archive --set=compression.sort_order=zpadtime --set=compression.charge_bits=5",
    "v1-odd-unsorted.h5": f"{ODD} --archive --lossless --set=compression.sort_order=none",
    "v1-odd-no-differences.h5": f"{ODD} --encoding=ans --lossless --set=compression.differences=false",
    "v1-patterns.h5": "compress input-patterns.h5 --archive --lossless",
    "v1-patterns-truncated.h5": "compress input-patterns.h5 --archive --frames=tf0 --set=compression.width_bits=0",
    "v1-raw.h5": "compress input-raw.h5 --archive --lossless --set=compression.sort_order=none",
    "v1-repacked.h5": "repack v1-odd-columns.h5 --archive",
    "v1-decompressed.h5": "decompress v1-odd-by-time.h5 --with-tracks",
    "v1-simulated.h5": "simulate --clusters=1000",
    "v1-no-tracks.h5": "compress v1-simulated.h5 --set=compression.track_model=false"
    " --set=compression.sort_order=pad --set=storage.deflate_level=9",
    "v1-columns.o2bin": "export v1-no-tracks.h5 --o2-modes=3",
    "v1-clusters.o2bin": "export v1-simulated.h5",
    "v1-imported-ans.h5": "import v1-columns.o2bin --encoding=ans",
    "v1-imported-clusters.h5": "import v1-clusters.o2bin --solenoid-bz=-5.00668 --max-time-bin=0",
    "m2-found-tracks.h5": "compress v1-imported-clusters.h5 --archive --find-tracks",
    "m2-odd-by-pad.h5": f"{ODD} --archive --lossless --set=compression.sort_order=pad",
    "m2-odd-by-time.h5": f"{ODD} --archive",
    "m2-odd-no-differences.h5": f"{ODD} --encoding=ans --lossless --set=compression.differences=false",
    "m2-patterns.h5": "compress input-patterns.h5 --archive --lossless",
    "m2-repacked.h5": "repack v1-ans.h5 --archive",
    "m2-six-bits.h5": "compress v1-simulated.h5 --archive --set=compression.charge_bits=6"
    " --set=compression.sort_order=pad",
    "m2-three-bits.h5": "compress v1-simulated.h5 --archive --set=compression.charge_bits=3"
    " --set=compression.differences=false",
}


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """Copies, with new times, so that a rerun goes by its input's hash."""
    folder = tmp_path_factory.mktemp("frozen")
    for path in FROZEN.iterdir():
        if path.suffix == ".xz":
            unpacked(path, folder)
        else:
            shutil.copy(path, folder)
    return folder


def sha256(arrays):
    """Of the lengths and values, whatever their types and storage."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.append(array.size, array).astype("<i8").tobytes())
    return digest.hexdigest()


def hash_of_clusters(path):
    return sha256(clusters(path, frame) for frame in frame_names(path))


def hash_of_columns(path):
    with h5py.File(path) as file:
        return sha256(frame[column][()] for frame in file["frames"].values() for column in COLUMNS)


@pytest.mark.parametrize("decoder", DECODERS)
def test_files_decode_to_the_same_clusters(frozen, decoder):
    run("decompress", *(frozen / name for name in CLUSTER_HASHES), "-o", "out/", DECODERS[decoder])
    assert {name: hash_of_clusters(f"out/{name}") for name in CLUSTER_HASHES} == CLUSTER_HASHES


@pytest.mark.parametrize("kernels", ["host", "team"])
def test_files_repack_to_the_same_columns(frozen, kernels):
    inputs = [frozen / name for name in COLUMN_HASHES]
    run("repack", *inputs, "-o", "out/", "--encoding=columns", f"--set=execution.kernels={kernels}")
    assert {name: hash_of_columns(f"out/{name}") for name in COLUMN_HASHES} == COLUMN_HASHES


@pytest.mark.parametrize("name", [name for name, job in JOBS.items() if "--lossless" in job])
def test_hashes_of_lossless_files_are_those_of_their_inputs(frozen, name):
    with h5py.File(frozen / JOBS[name].split()[1]) as file:
        groups = [frame["clusters"] for frame in file["frames"].values()]
        tables = [np.stack([g["sector"][()].astype(int) * 152 + g["row"], *(g[f] for f in FIELDS)], 1) for g in groups]
    assert sha256(map(in_canonical_order, tables)) == CLUSTER_HASHES[name]


def test_embedded_dictionaries_are_worked_out_as_before(frozen):
    records = read(frozen / "ctf-dictionaries.h5", "frames/tf0/ctf")[1:461].reshape(23, 20)
    assert {(version, idle) for version, mode, idle in records[:, [4, 5, 18]] if mode == 5} == {(0, 0), (0, 1), (1, 0)}
    run("verify", frozen / "ctf-dictionaries.h5")


def test_tracks_come_back_as_the_release_decoded_them(frozen):
    run("decompress", frozen / "v1-odd-by-time.h5", "-o", "d.h5", "--with-tracks")
    for column in ("frames/tf0/tracks/qPt", "frames/tf0/tracks/nHits", "frames/tf0/hits/cluster"):
        assert np.array_equal(read("d.h5", column), read(frozen / "v1-decompressed.h5", column)), column


@pytest.mark.parametrize("name", ["v1-odd-columns.h5", "v1-odd-by-time.h5", "v1-repacked.h5"])
def test_extra_and_attributes_come_back(frozen, name):
    run("decompress", frozen / name, "-o", "d.h5")
    lost = lost_parts(shutil.copy(frozen / "input-odd.h5", "."), "d.h5")
    assert lost == (["/frames/tf0/clusters"] if name == "v1-odd-by-time.h5" else []), "only that file is lossy"
    assert {"frames/tf0@orbit", "extra/nested/deeper/names", "frames/tf0/extra/drift"} <= contents("d.h5").keys()


def test_files_span_the_prologue_of_each_method(frozen):
    """The first four bytes of `ans` are the method and its three parameters."""
    starts = set()
    for name in COLUMN_HASHES:
        with h5py.File(frozen / name) as file:
            starts |= {tuple(frame["ans"][:4]) for frame in file["frames"].values() if "ans" in frame}
    spans = [[{start[byte] for start in starts if start[0] == method} for byte in (1, 2, 3)] for method in (0, 1, 2)]
    assert spans == [[{0}] * 3, [{0, 1, 2, 12}, {0, 1, 2, 3}, {0, 1}], [{1, 2, 3, 4, 6, 16}, {0}, {0, 1}]]


@pytest.mark.parametrize("name", ["v1-ans.h5", "v1-ans-lossless-by-pad.h5", "v1-odd-no-differences.h5"])
def test_repack_turns_method_1_into_method_2(frozen, name):
    run("repack", frozen / name, "-o", "new.h5", "--encoding=ans")
    with h5py.File(frozen / name) as old, h5py.File("new.h5") as new:
        for key, frame in old["frames"].items():
            assert (frame["ans"][0], new["frames"][key]["ans"][0]) == (1, 2)
            assert new["frames"][key].attrs["digest"] == frame.attrs["digest"]
    run("repack", "new.h5", "-o", "columns.h5", "--encoding=columns")
    assert hash_of_columns("columns.h5") == COLUMN_HASHES[name]


@pytest.mark.parametrize("name", JOBS)
def test_rerun_takes_the_output_for_done(frozen, name):
    shutil.copytree(frozen, ".", copy_function=shutil.copy, dirs_exist_ok=True)
    job = [*JOBS[name].split(), "-o", name]
    if job[0] == "compress" and "--lossless" not in job:
        assert "the job lacks --lossy" in refusal(*job)
        job.append("--lossy")
    assert statuses(report_of(*job)) == ["skipped"]
    assert Path(name).read_bytes() == (frozen / name).read_bytes()


# The hashes of the CTF file and of its clusters.
SMALL_CTF_FILE = (
    "88a3c87a9b4921f510c76ebf7d036007234558a37fe7ce3f336050d432fe76c1",
    "17629e6255f68d8d0f4efe1e522ae3876d0d7f21deccdd4f8d6d2a50b3eefc6c",
)
CTF_HASHES = {
    "ctf-mixed.h5": (
        "ff266ee446ab2c7af92054ee915027df30edbbd02e1733485fc3bf06a780bd3b",
        "21c12a8468c385d9f046bbcda70fdbc5f5cdafe9d3d5abb7a2f5092ba365dcb8",
    ),
    "ctf-small.h5": SMALL_CTF_FILE,
    "ctf-plain.h5": SMALL_CTF_FILE,
    "ctf-pruned.h5": (
        "ff32e87ab306452efeb5ab54fe1418921c102980813fb7e4bd82f29b9864a457",
        "4ddf6b76b3451bb5ca1f058c28d5b14a6fd1510e7c150760290b72c63f94abd7",
    ),
}


@pytest.mark.parametrize("name", CTF_HASHES)
def test_archives_of_version_2_give_the_same_ctf_file_and_clusters(name):
    run("export", FROZEN / name, "-o", "a.root")
    run("decompress", FROZEN / name, "-o", "d.h5")
    assert (hashlib.sha256(Path("a.root").read_bytes()).hexdigest(), hash_of_clusters("d.h5")) == CTF_HASHES[name]
