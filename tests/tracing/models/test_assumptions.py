"""Everyday calls are followed with no assumption, and what cannot be followed is owned up to."""

from pathlib import Path

import pytest

import clew

CASES = Path(__file__).parents[2] / "cases" / "slices"
EVERYDAY = [
    path
    for topic in ("library", "callback")
    for path in sorted(CASES.glob(f"{topic}_*.py"))
    if "exec(" not in path.read_text(encoding="utf-8")
]
NOT_FOLLOWED = {
    "runs another process": """
import subprocess, sys
subprocess.run([sys.executable, "-S", "-c", "open('made', 'w').close()"])
with open("made") as file:
    result = file.read()
""",
    "found its object gone": """
import weakref
thing = set()
reference = weakref.ref(thing)
del thing
result = reference()
""",
    "held too much": """
import queue
waiting = queue.PriorityQueue()
waiting.queue.extend([n] for n in range(3000))
result = repr(waiting)
""",
    "runs text that is not traced": "result = eval('lambda: 1')()",
}


@pytest.mark.parametrize("path", EVERYDAY, ids=lambda path: path.stem)
def test_everyday_calls_assume_nothing(path):
    assert not clew.slice_module_at_return(path).assumptions


@pytest.mark.parametrize("assumption", NOT_FOLLOWED)
def test_what_is_not_followed_is_listed(assumption, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "program.py").write_text(NOT_FOLLOWED[assumption])
    assert assumption in str(clew.slice_module_at_return(path).assumptions)
