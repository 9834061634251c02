import ast

import pytest

from clew.errors import ClewError
from clew.flow import StaticSlice, static_slice
from clew.flow._slicer._store import Limits
from tests.flow import pruning, stateful, tangled
from tests.flow.programs import cases, labelled, sections

CASES = cases("slices")
TRICKY = sections("tricky.txt")
THROUGH_LIBRARIES = ("async_", "thread_", "callback_json", "callback_logging", "library_pathlib", "library_directory")
EXACT = sections("exact.txt")


def lines(source, **criterion):
    return set(static_slice(ast.parse(source), **criterion).lines)


@pytest.mark.parametrize("name", CASES)
def test_a_static_slice_holds_what_a_run_needs(name):
    assert labelled(CASES[name], "in") - lines(CASES[name], variable="result") == set()


@pytest.mark.parametrize(
    "name", [name for name in CASES if name.startswith(THROUGH_LIBRARIES) and "global " not in CASES[name]]
)
def test_so_does_that_of_an_uncalled_function(name):
    last = CASES[name].count("\n") + 1
    function = ast.parse("def main(): pass").body[0]
    function.body, function.end_lineno = ast.parse(CASES[name] + "return result").body, last
    assert labelled(CASES[name], "in") - set(static_slice(ast.Module([function], []), line=last).lines) == set()


@pytest.mark.parametrize("name", [name for name in CASES if not name.startswith("program_")])
def test_a_forward_slice_from_any_such_line_comes_to_the_result(name):
    *others, last = sorted(labelled(CASES[name].replace('"""  # in', '"""'), "in"))  # A docstring is no criterion.
    assert [line for line in others if last not in lines(CASES[name], line=line, forward=True)] == []


@pytest.mark.parametrize("title", TRICKY)
def test_a_slice_alone_computes_its_value(title):
    checked, wrong = pruning.disagreements(TRICKY[title])
    assert checked
    assert wrong == []


@pytest.mark.parametrize("seed", range(20))
def test_a_slice_of_a_random_program_alone_computes_its_value(seed):
    checked, wrong = pruning.disagreements(tangled.program(seed))
    assert checked
    assert wrong == []


@pytest.mark.parametrize("title", TRICKY)
def test_a_slice_of_an_uncalled_function_alone_computes_its_value(title):
    assert pruning.as_library(TRICKY[title])[1] == []


@pytest.mark.parametrize("seed", range(20, 26))
def test_so_it_does_for_a_random_function(seed):
    checked, wrong = pruning.as_library(tangled.program(seed))
    assert checked
    assert wrong == []


@pytest.mark.parametrize("seed", [6, 10, 16, 22, 24, 26])
def test_so_it_does_for_a_method_after_earlier_calls(seed):
    histories = [stateful.calls(seed * 9 + number) for number in range(9)]
    checked, wrong = pruning.after_earlier_calls(stateful.library(seed), histories)
    assert checked
    assert wrong == []


def test_the_analysis_carries_on_with_lower_limits(monkeypatch):
    limits = Limits(effort=0, then=Limits(activations=0, crowd=1))
    monkeypatch.setattr("clew.flow._slicer._slice._LIMITS", [limits])
    assert pruning.disagreements(tangled.program(0))[1] == []
    assert pruning.after_earlier_calls(stateful.library(6), [stateful.calls(seed) for seed in range(9)])[1] == []


@pytest.mark.parametrize(("crowd", "gives_up"), [(1, False), (0, True)])
@pytest.mark.parametrize("title", list(TRICKY)[::3])
def test_so_it_does_when_calls_and_objects_are_merged(title, crowd, gives_up, monkeypatch):
    limits = [Limits(activations=16, crowd=48, effort=0), Limits(0, crowd, effort=1000, gives_up=gives_up)]
    monkeypatch.setattr("clew.flow._slicer._slice._LIMITS", limits)
    assert pruning.disagreements(TRICKY[title])[1] == []
    assert not gives_up or pruning.as_library(TRICKY[title])[1] == []


def test_a_program_past_all_effort_is_refused(monkeypatch):
    monkeypatch.setattr("clew.flow._slicer._slice._LIMITS", [Limits(activations=0, crowd=1, effort=0)] * 2)
    with pytest.raises(ClewError, match="too tangled"):
        lines("x = 1\ny = x", variable="y")


def test_a_variable_with_many_definitions():
    updates = "".join(f"if c: x += {n}\n" for n in range(20))
    source = f"c = x = 0\n{updates}y = x\nx = 1\nif c: x = 2\nz = x\ndef f(): return x\nw = f()"
    assert lines(source, variable="y") == set(range(1, 23))
    assert lines(source, variable="z") == {1, 23, 24, 25}
    assert lines(source, variable="w") >= {23, 24, 26, 27}


def test_pruning_notices_a_missing_line(monkeypatch):
    monkeypatch.setattr(pruning, "static_slice", lambda tree, variable: StaticSlice((1,), ()))
    assert pruning.disagreements("x = []\nx.append(1)") == (1, ["x is [], not [1], from lines (1,)"])


@pytest.mark.parametrize("title", EXACT)
def test_exact_slices(title):
    criterion = ast.literal_eval(title[title.index("{") :]) if "{" in title else {"variable": "result"}
    assert lines(EXACT[title], **criterion) == labelled(EXACT[title], "in")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("from m import *\nresult = x", ["`import *`", "`m` is not followed"]),
        ("import sys\nsys.modules['m'] = result = 1", ["`sys.modules`"]),
        ("result = eval('1')", ["`eval`"]),
        ("def f(): pass\nresult = f.__code__", ["`__code__`"]),
        ("def eval(): pass\nresult = eval()", []),
        ("def unused(): eval('')\nresult = 1", []),
    ],
)
def test_assumptions(source, words):
    assumptions = static_slice(ast.parse(source), variable="result").assumptions
    assert len(assumptions) == len(words)
    assert all(map(str.__contains__, assumptions, words))


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        ({"variable": "z"}, "no global named 'z' is assigned; there are: x, y"),
        ({"line": 2}, "line 2 has no code that can run"),
        ({"line": 3, "name": "y"}, "line 3 does not read 'y'; it reads: x"),
    ],
)
def test_a_criterion_that_the_file_lacks(criterion, message):
    with pytest.raises(ClewError) as error:
        lines("x = 1\n\ny = x", **criterion)
    assert str(error.value) == message


def test_a_deep_expression_and_a_long_chain_of_calls_need_no_recursion():
    calls = "".join(f"def f{n + 1}(x): return f{n}(x)\n" for n in range(1000))
    source = f"def f0(x): return {' + '.join(['x'] * 1000)}\n{calls}result = f1000([])"
    assert lines(source, variable="result") == set(range(1, 1003))


def test_nor_does_a_long_chain_of_callbacks_into_libraries():
    links = "".join(f" p{n + 1}.notice(p{n}.pop, p{n}.rotate, p{n}.get)\n" for n in range(200))
    source = f"def f({', '.join(f'p{n}' for n in range(201))}):\n{links} return p200.notice()"
    assert lines(source, line=202) == set(range(1, 203))


def test_giving_up_on_instances_lets_the_analysis_finish(monkeypatch):
    method = "def m(self, other): setattr(other, name, self); return getattr(other, name).x.x"
    source = "spare = 1\nname = 'x'\n" + "".join(f"class C{n}:\n {method}\n" for n in range(40))
    source += f"for one in [{', '.join(f'C{n}()' for n in range(40))}]: result = one.m(one)"
    limits = Limits(activations=0, crowd=4, effort=150)
    monkeypatch.setattr("clew.flow._slicer._slice._LIMITS", [limits])
    with pytest.raises(ClewError, match="too tangled"):
        lines(source, variable="result")
    monkeypatch.setattr("clew.flow._slicer._slice._LIMITS", [limits._replace(gives_up=True)])
    assert lines(source, variable="result") == set(range(2, 84))
