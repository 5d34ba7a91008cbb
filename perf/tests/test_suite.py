"""The arithmetic of the targets and of --compare, on made-up figures."""

import random
from dataclasses import asdict

import pytest

from suite.compare import PASS, REGRESSION, TOO_NOISY, check_comparable, compare
from suite.measure import Settings
from suite.python_reading import DECOMPRESS as PYTHON_DECOMPRESS
from suite.python_reading import FEW_FILES, MANY_FILES, SELECTION, WHOLE
from suite.results import Case, Peak, Restart, Results, Usage, Z
from suite.targets import all_targets

COMPRESS = "codec/compress/x1/threads:1"
DECOMPRESS = "codec/decompress/x1/threads:1"


def noisy_run(rng, machine=1.0, compress=1.0):
    def case(seconds):
        return Case(1000, [seconds * machine * (1 + rng.expovariate(10)) for _ in range(9)])

    return Results(parts={"codec": {Z: case(1), COMPRESS: case(0.5 * compress), DECOMPRESS: case(0.4)}})


def regressions(base, new, time_again):
    findings = compare(base, new, time_again).findings
    return {finding.case: finding.growth for finding in findings if finding.verdict == REGRESSION}


def run_of(seconds, z=(1,) * 9):
    return Results(parts={"codec": {Z: Case(1, list(z)), COMPRESS: Case(1, list(seconds))}})


def found_in(seed, **change):
    rng = random.Random(seed)
    return regressions(noisy_run(rng), noisy_run(rng, **change), lambda *_: noisy_run(rng, **change).parts["codec"])


def test_noise_and_a_slower_machine_are_no_regression():
    assert [seed for seed in range(100) if found_in(seed, machine=1.7)] == []


def test_a_slowdown_of_30_percent_is_nearly_always_caught_even_on_a_faster_machine():
    verdicts = [list(found_in(seed, machine=0.6, compress=1.3)) for seed in range(100)]
    assert verdicts.count([COMPRESS]) >= 95


def test_a_slowdown_that_does_not_come_back_is_no_regression():
    rng = random.Random(1)
    assert regressions(noisy_run(rng), noisy_run(rng, compress=2), lambda *_: noisy_run(rng).parts["codec"]) == {}


def test_a_slowdown_of_30_percent_never_passes_and_modest_noise_mostly_does():
    def verdict(seed, **change):
        rng = random.Random(seed)
        runs = noisy_run(rng), noisy_run(rng, **change)
        return compare(*runs, lambda *_: noisy_run(rng, **change).parts["codec"]).verdict()

    assert PASS not in [verdict(seed, compress=1.3) for seed in range(300)]
    assert [verdict(seed) for seed in range(100)].count(PASS) >= 80


@pytest.mark.parametrize("inflated", [1, 1.15, 1.3, 2])
@pytest.mark.parametrize("slow_samples", range(1, 9))
def test_a_base_with_a_spread_of_69_percent_passes_nothing(inflated, slow_samples):
    base = run_of([inflated * 1.69] * slow_samples + [inflated] * (9 - slow_samples))
    new = run_of([1.3] * 9)
    assert compare(base, new, lambda *_: new.parts["codec"]).verdict() != PASS


def test_a_noisy_yardstick_does_not_hide_a_slowdown():
    assert compare(run_of([1] * 9), run_of([1.3] * 9, z=[1.2] * 5 + [2] * 4)).verdict() == TOO_NOISY


@pytest.mark.parametrize(
    ("again", "verdict"), [([1, 1], PASS), ([1.3, 1, 1], PASS), ([1.3, 1, 1.3], TOO_NOISY), ([1.3] * 3, REGRESSION)]
)
def test_a_suspect_must_pass_twice(again, verdict):
    parts = [run_of([seconds] * 9).parts["codec"] for seconds in again]
    assert compare(run_of([1] * 9), run_of([1.3] * 9), lambda *_: parts.pop(0)).verdict() == verdict
    assert parts == []


def test_more_bytes_from_a_timed_case_are_a_regression():
    base, new = run_of([1]), run_of([1])
    for run, size in ((base, 100), (new, 125)):
        run.parts["codec"][COMPRESS].counters["bytes"] = [size]
    assert regressions(base, new, None) == {COMPRESS: 1.25}


@pytest.mark.parametrize(
    ("restarts", "verdict"),
    [
        ([Restart(10, 4, True)], "met"),
        ([Restart(10, 6, True), Restart(10, 0.1, False)], "MISSED"),
        ([Restart(10, 0.1, False)], "machine too busy"),
    ],
)
def test_a_rerun_counts_only_if_the_kill_came_in_time(restarts, verdict):
    [target] = all_targets(Results(settings=asdict(Settings()), restarts=restarts))
    assert target.verdict() == verdict


def test_more_memory_is_a_regression():
    base, new = (Results(memory={"a": Peak(10, 100), "b": Peak(10, size)}) for size in (100, 125))
    assert regressions(base, new, None) == {"b": 1.25}
    del base.memory["b"]
    assert compare(base, new).not_compared == ["b"]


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
        "codec/refit/x2/threads:1": Case(400, [1.0]),
        "codec/decompress_ans/x2/threads:1": Case(400, [4.0]),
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
        (4, 6, False),
        (4, 8.5, False),
        (0.25, 1, True),
        (0.75, 0.85, False),
        (2, 1.5, True),
        (3, 2, False),
    ]


@pytest.mark.parametrize(("device", "rates"), [("NVIDIA H100 80GB HBM3", [(6, True), (4, False)]), ("Another GPU", [])])
def test_a_gpu_is_judged_by_cub_and_only_an_h100_by_its_rates(device, rates):
    scan = {"scan/exclusive_sum/threads:1": Case(10, [1.3]), "scan/cub/threads:1": Case(10, [1.0])}
    sizes = {
        "device/compress_ans/108000000": Case(108e6, [0.018]),
        "device/decompress_ans/108000000": Case(108e6, [0.027]),
        "device/decompress_ans/2000000": Case(2e6, [0.01]),
    }
    targets = all_targets(Results({"device": device}, asdict(Settings()), {"scan": scan, "device": sizes}))
    assert [(round(target.measured, 6), target.met()) for target in targets] == [(1.3, False), *rates]


def test_the_finder_is_judged_by_what_it_adds():
    on, off = Case(100, [9.0]), Case(100, [1.0])
    on.counters["peak_bytes"], off.counters["peak_bytes"] = [5000], [3000]
    part = {Z: Case(100, [1.0]), "finder/on/x1/threads:1": on, "finder/off/x1/threads:1": off}
    targets = all_targets(Results(settings=asdict(Settings()), parts={"finder": part}))
    assert [(round(target.measured, 6), target.met()) for target in targets] == [(8, False), (20, True)]


def test_python_is_judged_by_the_whole_frame_and_by_decompress():
    usages = {WHOLE: Usage(2, 1000), SELECTION: Usage(0.4, 300), PYTHON_DECOMPRESS: Usage(5, 0)}
    usages |= {FEW_FILES: Usage(1, 100), MANY_FILES: Usage(5.5, 150)}
    targets = all_targets(Results(settings=asdict(Settings()), python=usages))
    assert [(t.measured, t.met()) for t in targets] == [(0.2, True), (0.3, False), (1.1, True), (1.5, False)]


def test_results_come_back_from_their_file_and_other_files_are_refused(tmp_path):
    results, path = noisy_run(random.Random(1)), tmp_path / "perf.json"
    results.output_bytes, results.restarts = {"output/ans": 5}, [Restart(2, 1, True)]
    results.save(path, [])
    assert Results.load(path) == results
    path.write_text("[]")
    with pytest.raises(ValueError, match="not a result"):
        Results.load(path)
