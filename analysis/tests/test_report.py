import re
import shutil

import h5py
import numpy as np
import pytest
import tpczip
from helpers import Page, plain_clusters, write
from matplotlib.figure import Figure
from tpczip import plots
from tpczip._report.command import main


def drawn(plot, *arguments, **options):
    ax = Figure().subplots()
    plot(ax, *arguments, **options)
    return ax


def test_the_page_is_self_contained_and_shows_the_loss(files, tmp_path):
    page = Page(tmp_path, files["ans"], "--against", files["original"], "--frame", "tf1")
    assert len(page.sources) == 17
    assert all(source.startswith("data:image/png;base64,") for source in page.sources)
    rejected = tpczip.open(files["ans"])["tf1"].header["nRejectedClusters"]
    assert f"{rejected:,} of the original's 40,000 clusters were rejected" in page.text


def test_users_text_stays_text(tmp_path):
    name = '<script>"$x^$&amp;'
    path = write(tmp_path / "<svg onload=x>.h5", plain_clusters(1), frame=name)
    with h5py.File(path, "r+") as file:
        file["frames"][name].attrs["<iframe>"] = "</td><form>\x1b"
    page = Page(tmp_path, path)
    assert not page.tags & {"script", "svg", "iframe", "form"}
    assert all(text in page.text for text in (name, path.name, "<iframe>", "</td><form>\\x1b"))


@pytest.mark.parametrize(("frames", "clusters", "flags"), [(0, 0, []), (2, 0, []), (1, 1, ["--archive"])])
def test_empty_input_gives_a_page_with_no_nan(run, tmp_path, frames, clusters, flags):
    run("simulate", "-o", tmp_path / "in.h5", "--clusters", clusters, "--frames", frames)
    run("compress", "--lossy", tmp_path / "in.h5", "-o", tmp_path / "out.h5", *flags)
    page = Page(tmp_path, tmp_path / "out.h5", "--against", tmp_path / "in.h5")
    assert f"with {frames} frame" in page.text
    assert not re.search(r"\b(nan|inf)\b", page.text, re.IGNORECASE)


def test_errors_take_one_line_and_replace_no_data(files, tmp_path, capsys):
    data = shutil.copy(files["original"], tmp_path / "data.h5")
    output = tmp_path / "report.html"
    for words, cause in (
        ([files["columns"], "-o", data], "is not an HTML page"),
        ([files["columns"], "-o", tmp_path], "is not a file"),
        ([files["columns"], "-o", output, "--frame", "a\nb"], "has no frame a\\nb"),
        ([files["columns"], "-o", output, "--against", files["ans"]], "must be a cluster file"),
        ([tmp_path / "absent.h5", "-o", output], "No such file"),
    ):
        assert main(list(map(str, words))) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert cause in line
    assert list(tmp_path.iterdir()) == [data]
    assert data.read_bytes() == files["original"].read_bytes()


@pytest.mark.parametrize("encoding", ["columns", "ans"])
def test_column_bits_add_up_to_the_frame_beside_their_entropy(files, encoding):
    frame = tpczip.open(files[encoding])["tf1"]
    ax = drawn(plots.column_bits, frame)
    stored, entropy = (bars.datavalues for bars in ax.containers)
    assert sum(stored) == pytest.approx(drawn(plots.size_trend, frame.file).lines[0].get_ydata()[1])
    counts = np.unique(frame.columns["qTotU"], return_counts=True)[1]
    expected = -(counts * np.log2(counts / counts.sum())).sum() / len(frame.clusters())
    assert entropy[[label.get_text() for label in ax.get_xticklabels()].index("qTotU")] == pytest.approx(expected)


def test_the_dedx_plots_show_each_track_before_and_after_on_one_scale(files):
    original = tpczip.open(files["original"])["tf0"]
    loss = tpczip.measure_loss(tpczip.open(files["ans"])["tf0"], original)
    before, after = (drawn(plots.dedx, loss.tracks[stage], original.tracks()) for stage in ("before", "after"))
    for ax, tracks in ((before, original.tracks()), (after, loss.tracks["after"])):
        (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
        inside = (tracks["p"] > left) & (tracks["p"] < right) & (tracks["dEdx"] > bottom) & (tracks["dEdx"] < top)
        assert ax.collections[0].get_array().sum() == inside.sum() > 100
    means = loss.tracks["after"]["meanQTot"]
    np.testing.assert_array_equal(means[~np.isnan(means)], loss.track_charge["qTot"].after)
    assert before.get_ylim() == after.get_ylim()
    np.testing.assert_array_equal(*([line.get_ydata() for line in ax.lines] for ax in (before, after)))


@pytest.mark.parametrize("sample", ["ctf/ans1-pp.root", "frames/pbpb-2m.h5"])
def test_the_expected_bands_lie_on_the_tracks(shared, sample):
    tracks = tpczip.open(shared / sample)["tf0"].tracks()
    tracks = tracks[(tracks["nHits"] >= 100) & (tracks["p"] > 0.3) & (tracks["p"] < 0.45)]
    bands = {line.get_label(): np.interp(tracks["p"], *line.get_data()) for line in drawn(plots.dedx, tracks).lines}
    assert list(bands) == ["e", "π", "K", "p"]
    misses = np.log([tracks["dEdx"] / band for band in bands.values()])
    nearest = np.abs(misses).argmin(axis=0)
    assert np.abs([np.median(misses[kind][nearest == kind]) for kind in range(4)]).max() < 0.1


def test_residuals_are_signed(files):
    frame = tpczip.open(files["columns"])["tf0"]
    for coordinate, modulus in (("pad", 1 << 16), ("time", 1 << 24)):
        counts, edges, _ = drawn(plots.residuals, frame, coordinate).patches[0].get_data()
        minus_one = np.searchsorted(edges, -1 / 64) - 1
        assert counts[minus_one] == (frame.columns[f"{coordinate}ResA"] == modulus - 1).sum() > 0


def test_occupancy_and_display_show_the_frames_clusters(files):
    original = tpczip.open(files["original"])["tf0"]
    frame = tpczip.open(files["lossless"])["tf0"]
    image = drawn(plots.occupancy, frame).images[0].get_array()
    np.testing.assert_array_equal(image.ravel(), original.columns["nClusters"])
    ax = drawn(plots.event_display, frame, sectors=range(36), window=(0, 1000))
    shown = {line.get_label(): len(line.get_xdata()) for line in ax.lines}
    assert shown == {kind: frame.header[f"n{kind.title()}Clusters"] for kind in ("attached", "unattached")}


def test_display_takes_one_sector_and_an_open_window(files):
    frame = tpczip.open(files["original"])["tf0"]
    ax = drawn(plots.event_display, frame, "side", sectors=3, window=(0, np.inf))
    assert sum(len(line.get_xdata()) for line in ax.lines) == len(frame.clusters(3))


@pytest.mark.parametrize("view", ["beam", "side"])
def test_display_takes_a_selection_of_clusters(files, view):
    with tpczip.open(files["lossless"]) as file:
        clusters = file["tf0"].clusters()
    chosen = clusters[clusters["qTot"] > 80]

    def shown(table, **options):
        return [len(line.get_xdata()) for line in drawn(plots.event_display, table, view, **options).lines]

    assert shown(chosen) == np.bincount(chosen["attached"]).tolist()
    cut = (chosen["sector"] == 3) & (chosen["time"] < 400 * 64)
    assert sum(shown(chosen, sectors=3, window=(0, 400))) == cut.sum() > 0
    assert shown(chosen[:0]) == []


def test_a_plot_names_the_choices_that_it_has(files):
    frame = tpczip.open(files["columns"])["tf0"]
    loss = tpczip.measure_loss(frame, tpczip.open(files["original"])["tf0"])
    with pytest.raises(tpczip.Error, match="coordinate: 'z' is not one of pad, time"):
        drawn(plots.residuals, frame, "z")
    with pytest.raises(tpczip.Error, match="field: 'sigmaPad' is not one of qTot, qMax"):
        drawn(plots.track_charge_change, loss, "sigmaPad")


def test_the_page_shows_missing_frames_and_capped_values(tmp_path, capsys):
    with h5py.File(write(tmp_path / "in.h5", plain_clusters(1)), "r+") as file:
        file.attrs.update(missingFrames=np.array([b"tf7"]), writerVersion="tpczip 1.0.0")
        file["frames/tf0"].attrs["nCappedValues"] = np.uint64(1234)
    text = " ".join(Page(tmp_path, tmp_path / "in.h5").text.split())
    assert "lacks these frames: tf7." in text and "1,234 values capped" in text
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("tpczip-report: warning: ")
