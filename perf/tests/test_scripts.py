"""No script ends without a word."""

import re

import pytest
from conftest import ROOT

SCRIPTS = sorted(
    str(path.relative_to(ROOT))
    for path in (ROOT / ".ci/run", *(ROOT / "scripts").rglob("*"))
    if path.is_file() and path.read_bytes().startswith(b"#!/usr/bin/env bash")
)
# The first two run under a script that names them if they fail. The third runs away from the checkout.
STANDALONE = ("scripts/kokkos/debian", "scripts/kokkos/private-apt", "scripts/lib/gpu-node")
ARGUMENTS = {
    "scripts/fuzz": ["1", "any"],
    "scripts/gpu-check": ["release"],
    "scripts/kokkos/gpu-headers": ["absent", "cuda", "headers"],
    "scripts/kokkos/source": ["prefix"],
    "scripts/lib/demo-steps": ["job.json"],
    "scripts/setup": ["unknown"],
}


@pytest.mark.parametrize("script", [script for script in SCRIPTS if script not in STANDALONE])
def test_a_script_whose_tools_fail_in_silence_has_the_last_word(checkout, script):
    for tool in ("apt-get", "cmake", "git", "ninja", "nvcc", "python3", "tpczip"):
        checkout.script(checkout.tools / tool, "exit 1")
    checkout.script("tests/fuzz/any_fuzzer.cpp", "")
    result = checkout.run(script, *ARGUMENTS.get(script, []))
    assert result.returncode != 0
    assert result.stderr.splitlines()[-1].startswith(script.rsplit("/", 1)[1] + ": ")


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("grep -q absent /dev/null", "grep -q absent /dev/null"),
        ("step() { false; }; step", "false"),
        ("value=$(exit 1)", "value=$(exit 1)"),
        ("(false; true)", "( false; true )"),
    ],
)
def test_the_failed_command_is_named_once(checkout, body, command):
    checkout.script("scripts/new", f'source "$(dirname "$0")/lib/common.sh"\n{body}\necho reached')
    result = checkout.run("scripts/new")
    assert (result.returncode, result.stdout, result.stderr) == (1, "", f"new: status 1 at new:3, from: {command}\n")


def test_an_expected_failure_is_not_named(checkout):
    body = 'false || true; if false; then :; fi; value=$(false; echo kept); echo "$value"'
    checkout.script("scripts/new", f'source "$(dirname "$0")/lib/common.sh"\n{body}')
    result = checkout.run("scripts/new")
    assert (result.returncode, result.stdout, result.stderr) == (0, "kept\n", "")


def test_a_build_without_cmake_says_so(checkout):
    assert "cmake is not on the PATH" in checkout.run("scripts/build").stderr


def test_the_spack_environment_shows_what_the_recipe_needs_only_to_build():
    recipe = (ROOT / "packaging/spack_repo/tpczip/packages/tpczip/package.py").read_text()
    hidden = set(re.findall(r'depends_on\("([\w-]+)[^"]*", type="(?:build|test)"', recipe)) - {"c", "cxx"}
    needed = {"pkgconf" if name == "pkgconfig" else name for name in hidden}
    roots = set(re.findall(r"^    - ([\w-]+)", (ROOT / "spack.yaml").read_text(), re.MULTILINE))
    assert {"cli11", "googletest"} <= needed
    assert needed | {"ninja", "benchmark", "zstd", "python", "py-matplotlib"} <= roots
