"""usage: run_guide.py PAGE [FOLDER]

Follows a page of the manual as its reader would, in FOLDER or else in a temporary one. A block with title="NAME" is
saved under that name. Other `sh` and `python` blocks are run in order, and the Python ones share their variables.
A `bash` block installs, builds or needs a cluster, and is left out.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def follow(page: Path, folder: Path) -> None:
    text = page.read_text(encoding="utf-8")
    os.chdir(folder)
    variables: dict[str, object] = {}
    steps = 0
    for block in BLOCK.finditer(text):
        language, title, code = block.groups()
        # Errors then name the page's own lines.
        placed = "\n" * text.count("\n", 0, block.start(3)) + code
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(placed, page, "exec"), variables)
            steps += 1
        elif language == "sh":
            if subprocess.run(["/bin/bash", "-exo", "pipefail", "-c", placed, page], check=False).returncode != 0:
                sys.exit(f"{page}: the last command above failed")
            steps += 1
    if steps == 0:
        sys.exit(f"{page}: has nothing to run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        follow(Path(sys.argv[1]).resolve(), Path(sys.argv[2] if len(sys.argv) > 2 else scratch))
