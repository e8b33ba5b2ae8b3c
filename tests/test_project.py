"""The files that describe the project agree with its code."""

import ast
import importlib.metadata
import re
import runpy
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from vtg_tf.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_its_tool(command, monkeypatch):
    monkeypatch.setattr("vtg_tf.cli.main.main", " ".join)
    monkeypatch.setattr("sys.argv", ["tool", "--flag"])
    with pytest.raises(SystemExit, match=f"^{command} --flag$"):
        runpy.run_path(str(ROOT / "tools" / f"{command}.py"), run_name="__main__")


def test_every_imported_package_is_declared():
    extras = [lines for name, lines in PROJECT["optional-dependencies"].items() if name != "dev"]
    lines = [line for group in (PROJECT["dependencies"], *extras) for line in group]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    providers = importlib.metadata.packages_distributions()
    sources = (ROOT / "vtg_tf").rglob("*.py")
    imported = {name.partition(".")[0] for path in sources for name in imported_modules(path)}
    undeclared = {
        name
        for name in imported - {"vtg_tf", *sys.stdlib_module_names}
        if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    }
    assert "tensorflow" in imported
    assert not undeclared


@pytest.mark.parametrize("lock", ["cpu", "gpu", "image"])
def test_locks_satisfy_pyproject_and_hold_no_addresses(lock):
    text = (ROOT / "bazel" / f"requirements_{lock}.txt").read_text()
    pins = dict(re.findall(r"^([\w.-]+)==(\S+).*\\\n +--hash=", text, re.MULTILINE))
    tools = [] if lock == "image" else PROJECT["optional-dependencies"]["dev"]
    for line in [*PROJECT["dependencies"], *tools]:
        wanted = Requirement(line)
        pinned = pins.get(canonicalize_name(wanted.name))
        assert pinned and pinned in wanted.specifier, f"{line}: run bazel/lock.sh"
    assert ("nvidia-cudnn-cu12" in pins) == (lock == "gpu")
    assert ("pytest" in pins) == (lock != "image")
    assert "://" not in text


def test_every_dependency_has_an_upper_bound():
    unbounded = {
        wanted.name
        for wanted in map(Requirement, PROJECT["dependencies"])
        if not any(limit.operator == "<" for limit in wanted.specifier)
    }
    assert unbounded == {"regex"}  # Its versions are dates.


def test_the_readme_titles_a_video_that_is_in_the_repository():
    first = runpy.run_path(str(ROOT / "scripts/check_install.py"))["readme_lines"]()[0]
    named = re.fullmatch(r".* pip install \. && vtg title (\S+)", first)
    assert named and (ROOT / named[1]).is_file()


def test_ci_calls_the_readmes_test_line():
    assert "\nscripts/test.sh\n" in (ROOT / "README.md").read_text()
    assert "\nscripts/test.sh " in (ROOT / ".ci/run").read_text()
