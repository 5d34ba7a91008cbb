"""The package passes on what the library makes of each odd file. tests/app has the files, and tests the library."""

import pytest
import tpczip
from odd_files import CASES, make_sample, records


def frames_of(sample, **keywords):
    with sample.locks(), tpczip.open(sample.path, **keywords) as file:
        return {name: records(frame.clusters()) for name, frame in file.items()}


@pytest.mark.parametrize("name", CASES)
def test_odd_file(name, tmp_path, monkeypatch):
    case, sample = CASES[name], make_sample(name, tmp_path)
    monkeypatch.chdir(sample.current_folder)
    for variable, value in sample.environment.items():
        monkeypatch.setenv(variable, value)
    refusal = case.unwritten and "has entries that were never.*unwritten=True"
    if (refusal := refusal or case.refusal) and not sample.few_open_files:
        with pytest.raises(tpczip.Error, match=rf"^{sample.path}: .*({refusal})"):
            frames_of(sample)
    if not case.refusal:
        expected = {frame: records(clusters) for frame, clusters in sample.expected.items()}
        assert frames_of(sample, fill_unwritten=bool(case.unwritten)) == expected
