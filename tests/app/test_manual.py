"""The guides work as they are written. scripts/check/install follows the C++ guide, which needs an installation."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import PATIENCE, ROOT, TPCZIP, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def follow(page, folder="."):
    """With the package and its command as the light form installs them."""
    Path("bin").mkdir()
    Path("bin/tpczip").symlink_to(TPCZIP)
    Path("bin/tpczip-report").write_text(f"#!{sys.executable}\nfrom tpczip._report.command import main\nexit(main())\n")
    Path("bin/tpczip-report").chmod(0o755)
    places = {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "analysis/src")}
    command = [sys.executable, ROOT / "scripts/lib/run_guide.py", ROOT / page, folder]
    subprocess.run(command, env=environment(places), timeout=PATIENCE, check=True)


def test_readme(shared):
    shutil.copy(shared / "ctf/ans1-pp.root", "o2_ctf_run.root")
    follow("README.md")
    assert Path("dedx.png").stat().st_size > 20_000


def test_guide_for_the_owner_of_ctf_files(shared):
    Path("ctf").mkdir()
    shutil.copy(shared / "ctf/ans1.root", "ctf/run.root")
    shutil.copy(shared / "ctf/ans1-entries.root", "ctf")
    shutil.copy(shared / "ctf/ans01-split.root", "ctf")
    Path("dictionaries").mkdir()
    shutil.copy(shared / "ctf/dictionary-split.root", "dictionaries")
    follow("docs/guides/ctf-files.md")


def test_guide_to_skimming(shared):
    Path("ctf").mkdir()
    shutil.copy(shared / "ctf/ans1-pp.root", "ctf/run.root")
    shutil.copy(shared / "ctf/ans1-entries.root", "ctf")
    follow("docs/guides/skimming.md")


@pytest.mark.parametrize("guide", ["batch-jobs", "analysis"])
def test_guide_that_simulates_its_data(guide):
    follow(f"docs/guides/{guide}.md")


def test_guide_for_the_maintainer():
    if (Path(TPCZIP), sys.executable) != (ROOT / "build/release/bin/tpczip", "/usr/bin/python3"):
        pytest.skip("the guide is for the preset release and Debian's Python")
    follow("docs/guides/maintaining.md", ROOT)


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_lead_somewhere_and_reach_every_page():
    broken, reached = [], {ROOT / "README.md"}
    for page in PAGES:
        for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            reached |= {target} - {page}
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert (broken, set(PAGES) - reached) == ([], set())
