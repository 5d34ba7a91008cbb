"""Inputs that keep their data in other files, or in other places of the same file."""

import shutil
from pathlib import Path

import h5py
import pytest
from files import contents
from program import refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
PAD = "frames/tf0/clusters/pad"
COPY_OF_PAD_MAY_STAY = '--set=not_per_cluster=["extra/pad"]'


def link_frames():
    with h5py.File("linked.h5", "w") as file:
        file["frames/tf0"] = h5py.ExternalLink("a.h5", "frames/tf0")


def make_pads_virtual(source="a.h5", name=PAD, gap=0):
    shutil.copy("a.h5", "linked.h5")
    with h5py.File("linked.h5", "r+") as file:
        file["extra/pad"] = pads = file[PAD][...]
        del file[PAD]
        layout = h5py.VirtualLayout(pads.shape, pads.dtype)
        layout[gap:] = h5py.VirtualSource(source, name, pads.shape)[gap:]
        file.create_virtual_dataset(PAD, layout)


@pytest.mark.parametrize("make", [link_frames, make_pads_virtual])
def test_an_output_is_done_only_while_the_linked_files_are_unchanged(make):
    make()
    job = ["compress", "linked.h5", "-o", "c.h5", COPY_OF_PAD_MAY_STAY]
    assert statuses(report_of(*job)) == ["done"]
    assert statuses(report_of(*job)) == ["skipped"]
    with h5py.File("a.h5", "r+") as file:
        file[PAD][0] += 1
    assert "links to has changed" in refusal(*job, status=1)


@pytest.mark.parametrize("make", [link_frames, make_pads_virtual])
def test_an_output_never_replaces_a_linked_file(make):
    make()
    before = Path("a.h5").read_bytes()
    assert "would replace" in refusal("compress", "linked.h5", "-o", "a.h5", "--overwrite", status=2)
    assert Path("a.h5").read_bytes() == before


def test_a_virtual_dataset_may_have_its_source_in_the_same_file():
    make_pads_virtual(".", "extra/pad")
    run("compress", "linked.h5", "-o", "c.h5", COPY_OF_PAD_MAY_STAY)
    run("compress", "a.h5", "-o", "plain.h5")
    assert contents("c.h5").items() >= contents("plain.h5", attributes=False).items()


def test_a_virtual_dataset_with_a_gap_is_refused():
    make_pads_virtual(gap=7)
    assert "7 of its entries have no source" in refusal("compress", "linked.h5", "-o", "c.h5", status=1)
