import h5py
import tpczip
from helpers import plain_clusters, write


def test_a_file_lists_its_frames_and_a_frame_its_counts(files):
    with tpczip.open(files["lossless"]) as file:
        frame = file["tf1"]
        tracks = str(frame.header["nTracks"])
        assert repr(file).splitlines()[-1].split()[:3] == ["tf1", "40000", tracks]
        assert f"40000 clusters, {tracks} tracks" in repr(frame)
        assert "<td>rejection</td><td>none</td>" in frame._repr_html_()
        assert repr(frame.tracks()).splitlines()[1].split() == frame.tracks().keys()
    assert "closed" in repr(file)


def test_long_tables_show_their_two_ends(tmp_path):
    clusters = tpczip.open(write(tmp_path / "in.h5", plain_clusters(1000, qTot=range(1000))))["tf0"].clusters()
    title, heads, *rows = repr(clusters).splitlines()
    assert title == "<tpczip.Clusters: 1000 clusters>"
    charges = [row.split()[1 + heads.split().index("qTot")] for row in rows]
    assert charges == ["0", "1", "2", "3", "4", "...", "995", "996", "997", "998", "999"]
    assert clusters._repr_html_().count("<tr>") == 12
    assert repr(clusters[:0]) == "<tpczip.Clusters: 0 clusters>"


def test_users_text_stays_text_and_a_bad_frame_still_prints(tmp_path):
    name = "<script>\x1b"
    with h5py.File(write(tmp_path / "<img>.h5", plain_clusters(1), frame=name), "r+") as file:
        file["frames"][name].attrs["<form>"] = "<iframe>"
        file.create_group("frames/bad")
    file = tpczip.open(tmp_path / "<img>.h5")
    for shown in (file, file[name]):
        assert "\x1b" not in repr(shown)
        assert not any(tag in shown._repr_html_() for tag in ("<script", "<img", "<form", "<iframe", "\x1b"))
    assert repr(file).splitlines()[-1].split() == ["bad", "?", "?", "?", "?"]
