"""The arithmetic of the targets and of --compare, on made-up figures."""

import random
from dataclasses import asdict

import pytest

from suite.compare import check_comparable, regressions
from suite.measure import Settings
from suite.results import Case, Peak, Results, Z
from suite.targets import all_targets

COMPRESS = "codec/compress/x1/threads:1"
DECOMPRESS = "codec/decompress/x1/threads:1"


def noisy_run(rng, machine=1.0, compress=1.0):
    def case(seconds):
        return Case(1000, [seconds * machine * (1 + rng.expovariate(10)) for _ in range(9)])

    return Results(parts={"codec": {Z: case(1), COMPRESS: case(0.5 * compress), DECOMPRESS: case(0.4)}})


def compare(seed, **change):
    rng = random.Random(seed)
    return regressions(noisy_run(rng), noisy_run(rng, **change), lambda *_: noisy_run(rng, **change).parts["codec"])


def test_noise_and_a_slower_machine_are_no_regression():
    assert [seed for seed in range(100) if compare(seed, machine=1.7)] == []


def test_a_slowdown_of_30_percent_is_nearly_always_caught_even_on_a_faster_machine():
    verdicts = [list(compare(seed, machine=0.6, compress=1.3)) for seed in range(100)]
    assert verdicts.count([COMPRESS]) >= 95


def test_a_slowdown_that_does_not_come_back_is_no_regression():
    rng = random.Random(1)
    assert regressions(noisy_run(rng), noisy_run(rng, compress=2), lambda *_: noisy_run(rng).parts["codec"]) == {}


def test_more_memory_is_a_regression():
    base, new = (Results(memory={"a": Peak(10, 100), "b": Peak(10, size)}) for size in (100, 125))
    assert regressions(base, new, None) == {"b": 1.25}


def test_runs_with_nothing_in_common_do_not_pass():
    with pytest.raises(ValueError, match="no case in common"):
        regressions(Results(), noisy_run(random.Random(1)), None)


def test_other_settings_are_refused_but_a_moved_input_is_not():
    base = Results(settings=asdict(Settings(input="/a/f.h5")))
    check_comparable(base, asdict(Settings(input="/b/f.h5")))
    with pytest.raises(ValueError, match="copies = 10"):
        check_comparable(base, asdict(Settings(input="f.h5", copies=3)))


def test_targets_are_ratios_within_one_part():
    codec = {
        Z: Case(100, [2.0]),
        COMPRESS: Case(200, [3.6]),
        "codec/compress/x1/threads:2": Case(200, [2.4]),
        "yardstick/arithmetic/threads:1": Case(1, [2.0]),
        "yardstick/arithmetic/threads:2": Case(1, [1.0]),
    }
    scan = {
        "scan/single_pass/threads:2": Case(10, [3.0]),
        "scan/parallel_scan/threads:2": Case(10, [6.0]),
        "yardstick/memcpy/threads:2": Case(40, [1.0]),
    }
    targets = all_targets(Results(settings=asdict(Settings()), parts={"codec": codec, "scan": scan}))
    assert [(round(target.measured, 6), target.bound, target.met()) for target in targets] == [
        (4, 3, True),
        (4, 6, False),
        (0.75, 0.85, False),
        (2, 1.5, True),
        (3, 2, False),
    ]


def test_results_come_back_from_their_file_and_other_files_are_refused(tmp_path):
    results, path = noisy_run(random.Random(1)), tmp_path / "perf.json"
    results.save(path, [])
    assert Results.load(path) == results
    path.write_text("[]")
    with pytest.raises(ValueError, match="not a result"):
        Results.load(path)
