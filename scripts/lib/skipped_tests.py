"""Counts skipped tests, from the XML reports of GoogleTest and pytest.

usage: skipped_tests.py arrange BUILD REPORTS   makes each of BUILD's ctest tests leave a report in REPORTS
       skipped_tests.py count REPORTS           fails if TPCZIP_REQUIRE_SHARED is 1 and a test lacked that folder
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree


def arrange(build: Path, reports: Path) -> None:
    """Each test gets its own file name: runs of one executable that overlap would choose the same one in a folder."""
    reports.mkdir(exist_ok=True)
    for old in reports.glob("*.xml"):
        old.unlink()
    lines = []
    for test in json.loads(subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build))["tests"]:
        report = str(reports / f"ctest-{test['name']}.xml")
        changes = f"GTEST_OUTPUT=set:xml:{report};PYTEST_ADDOPTS=string_append: --junitxml={shlex.quote(report)}"
        lines.append(f"set_tests_properties([[{test['name']}]] PROPERTIES ENVIRONMENT_MODIFICATION [[{changes}]])")
    (reports / "names.cmake").write_text("\n".join(lines) + "\n", encoding="utf-8")
    # Only the end of this file sees the tests of all folders. CMake writes it anew when it configures.
    listing = build / "CTestTestfile.cmake"
    include = f"include([[{reports / 'names.cmake'}]] OPTIONAL)\n"
    listing.write_text(listing.read_text(encoding="utf-8").replace(include, "") + include, encoding="utf-8")


def count(reports: Path) -> None:
    if not any(reports.glob("ctest-*.xml")):
        sys.exit(f"ctest left no report in {reports}, so skipped tests cannot be counted")
    tests = [test for report in reports.glob("*.xml") for test in ElementTree.parse(report).iter("testcase")]
    reasons = [skip.get("message", "") for test in tests if (skip := test.find("skipped")) is not None]
    unshared = sum(reason.rstrip().endswith("is absent") for reason in reasons)
    folder = os.environ.get("TPCZIP_SHARED", "../shared")
    summary = f"== {len(reasons)} of {len(tests)} tests were skipped, {unshared} of them for want of {folder}"
    if unshared and os.environ.get("TPCZIP_REQUIRE_SHARED") == "1":
        sys.exit(f"{summary}, which TPCZIP_REQUIRE_SHARED=1 forbids")
    print(summary, file=sys.stderr)


if __name__ == "__main__":
    paths = [Path(word).resolve() for word in sys.argv[2:]]
    if sys.argv[1] == "arrange":
        arrange(*paths)
    else:
        count(*paths)
