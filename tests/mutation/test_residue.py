"""What a test leaves behind, and which tests may therefore be skipped."""

import json
import random

from clew.mutation.selection import select
from clew.mutation.trials import Outcome, Residue
from tests.checked.project import Project

LIBRARY = """\
import contextvars, decimal, functools, json, logging, os, threading, warnings

ITEMS, OTHERS, TABLE, COUNT, LOCK = [0], [], {"a": True}, 1, threading.Lock()
LOG, MODE = logging.getLogger("library"), contextvars.ContextVar("mode")

class Box:
    __slots__ = ("size",)

class Shelf:
    pass

BOX, SHELF = Box(), Shelf()

def remember(item, seen=[]):
    seen.append(item)

def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
    return step

step = counter()

@functools.cache
def square(n):
    return n * n
"""
TIDY = [
    "ITEMS.append(1); ITEMS.pop()",
    "warnings.warn('old'); pickle.dumps(Shelf())",
    "(tmp_path / 'own').write_text('x'); open('library.py').close()",
    "monkeypatch.setenv('A', 'b'); monkeypatch.setattr(library, 'COUNT', 2)",
    "import colorsys",
]
UNTIDY = [
    "OTHERS.append(ITEMS.pop())",
    "TABLE['b'] = TABLE.pop('a')",
    "library.COUNT = True",
    "BOX.size = []",
    "BOX.size.append(1)",
    "SHELF.name = 'top'",
    "Shelf.kind = 'wood'",
    "remember(1)",
    "step()",
    "square(2)",
    "LOCK.acquire()",
    "LOG.setLevel(10)",
    "logging.root.addHandler(logging.NullHandler())",
    "MODE.set(1)",
    "decimal.getcontext().prec = 5",
    "json.JSONEncoder.item_separator = ','",
    "os.environ['A'] = 'b'",
    "sys.path.append('x')",
    "sys.modules['made_up'] = library.Shelf()",
    "sys.setrecursionlimit(2000)",
    "open('shared', 'w').close()",
    "request.getfixturevalue('wide')",
    "request.getfixturevalue('wide').append(1)",
    "given.append(1)",
]
UNTRACED = [
    "import multiprocessing as m; p = m.get_context('spawn').Process(); p.start(); p.join()",
    "subprocess.run([sys.executable, '-S', '-c', ''])",
    "threading.Thread(target=LOCK.acquire, daemon=True).start()",
]
HIDDEN = ["library.NUMBERS = iter([1, 2])", "next(library.NUMBERS)"]
TESTS = """\
import json, os, pickle, subprocess, sys, pytest, library
from library import *

@pytest.fixture(scope="module")
def wide():
    return []

@pytest.mark.parametrize("given", [[]])
@pytest.mark.parametrize("code", json.load(open("codes.json")))
def test(code, given, request, tmp_path, monkeypatch):
    exec(code)
"""
WATCHING = """\
import json, os, pytest
from clew.mutation.residue import Watch
from clew.pytest_plugin import internals
from clew.pytest_plugin.serving import Watching

def pytest_runtestloop(session):
    paths = ([os.path.realpath(each)] for each in ("library.py", "test_library.py"))
    watch, found = Watch(*paths, map(internals.parameters, session.items)), {}
    session.config.pluginmanager.register(Watching(watch))
    watch.start()
    for item, following in zip(session.items, [*session.items[1:], session.items[0]]):
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        found[item.callspec.params["code"]] = watch.take()
    json.dump(found, open("found.json", "w"))
    return True
"""


def test_each_kind_of_residue_is_seen_and_a_tidy_test_has_none(tmp_path):
    kinds = [(TIDY, 0), (UNTIDY, 1), (["pass"], 0), (HIDDEN, 1), (UNTRACED, 2)]
    expected = {code: kind for codes, kind in kinds for code in codes}
    files = {"library.py": LIBRARY, "test_library.py": TESTS, "conftest.py": WATCHING}
    run = Project(tmp_path, files | {"codes.json": json.dumps([*expected])}).pytest()
    assert run.returncode == 0, run.stdout + run.stderr
    assert json.loads((tmp_path / "found.json").read_text()) == expected


def run(tests, writes, is_changed):
    """A test reads one cell and may write it. Return what each saw, and whether each left the cell altered."""
    cell, seen, altered = None, {}, {}
    for test in tests:
        seen[test], cell = cell, writes[test][is_changed] or cell
        altered[test] = cell != seen[test]
    return seen, altered


def test_a_selection_that_holds_sees_all_that_the_suite_would():
    chance, held = random.Random(0), 0
    for _ in range(2000):
        suite = list("abcdefg")
        own = set(chance.sample(suite, chance.randrange(4)))
        writes = {test: [chance.choice([test, *[None] * 5])] * 2 for test in suite}
        for test in own:
            writes[test][True] = chance.choice([writes[test][False], writes[test][False], None, test.upper()])
        (unchanged, untidy), (whole, _) = (run(suite, writes, each) for each in (False, True))
        selection = select({test: Residue(untidy[test]) for test in suite}, own)
        seen, altered = run(selection.tests, writes, True)
        outcomes, residue = {}, False
        for test in selection.tests:
            outcomes[test] = Outcome(True, residue=Residue(residue := residue or altered[test]))
            residue &= test not in selection.watched
        if selection.holds(outcomes):
            held += len(selection.tests) < len(suite)
            assert own <= seen.keys() and unchanged | seen == whole
    assert held > 500
