"""The labelled programs of tests/cases/slices."""

import sys
from functools import cache
from pathlib import Path

import pytest

import clew

CASES = [
    path
    for path in sorted((Path(__file__).parent.parent / "cases" / "slices").glob("*.py"))
    if not path.name.startswith("py3") or sys.version_info >= (3, int(path.name[3:5]))
]


def labelled(path, label):
    lines = path.read_text(encoding="utf-8").split("\n")
    return {number for number, line in enumerate(lines, 1) if line.endswith(f"# {label}")}


@cache
def sliced(path):
    return set(clew.slice_module_at_return(path).lines[str(path)])


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_no_needed_line_is_missed(path):
    assert labelled(path, "in")
    assert labelled(path, "in") - sliced(path) == set()


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_no_needless_line_is_included(path):
    assert labelled(path, "out") & sliced(path) == set()
