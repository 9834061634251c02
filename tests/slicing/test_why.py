"""Chains, against the real values of a run and against a naive walk of the graph."""

from itertools import pairwise
from pathlib import Path

import pytest

from clew.slicing.why import explain, route
from clew.tracing import Keeping, Options
from tests.tracing.recorded import record, tracer_of

CASES = sorted((Path(__file__).parent.parent / "cases" / "slices").glob("program_*.py"))


def traced(source, memory=256):
    recording, _ = record(source, Keeping(), Options(values=True), memory)
    return recording, [recording.variables["result"]]


def flat(steps):
    for step in steps:
        yield step
        yield from flat(step.causes)


def steps_of(source, most=400):
    return list(flat(explain(*traced(source), most).causes))


def values_on(line, steps):
    return [dict(step.values) for step in steps if step.line == line]


def test_a_loop_is_shown_once_with_its_count_and_what_fed_its_first_lap():
    steps = steps_of("""
        b = 1
        bonus = 7
        for i in range(1000):
            a = (b + i) % 97
            if i == 3:
                a += bonus
            b = a * 2
        result = -b
    """)
    assert {step.line for step in steps} == set(range(1, 9))
    assert [sum(step.times for step in steps if step.line == line) for line in (7, 4, 6)] == [1000, 1000, 1]
    assert len(steps) < 16


def test_two_calls_of_a_function_are_not_a_loop():
    steps = steps_of("""
        def double(n):
            return n * 2
        x = len("abc")
        y = double(x) + 1
        result = double(y) + 1
    """)
    assert [(step.line, step.values[0].value, step.times) for step in steps] == [
        (5, 15, 1),
        (2, 14, 1),
        (4, 7, 1),
        (2, 6, 1),
        (3, 3, 1),
    ]


def test_each_target_has_its_own_value():
    steps = steps_of("""
        class Box: pass
        def f(key):
            low, high = divmod(47, 10)
            box, table = Box(), {}
            box.size = high + 1
            table[key + 1] = low * 2
            table[key + 2] = [key]
            return box.size, table[key + 1], table[key + 2]
        result = f(100)
    """)
    assert {name: value for each in values_on(3, steps) for name, value in each.items()} == {"low": 4, "high": 7}
    assert values_on(5, steps) == [{"box.size": 8}]
    assert values_on(6, steps) == [{"table[key + 1]": 8}]
    assert repr(values_on(7, steps)[0]["table[key + 2]"]) == "[100]"


@pytest.mark.parametrize("test", ["n in (1, 2)", "n not in (1, 2)", "n is None", "not n", "n", "n > 1", "not n < 1"])
def test_the_value_shown_for_a_test_is_that_of_the_expression_shown(test):
    (branch,) = (
        step for step in steps_of(f"n = 2\nif {test}:\n    result = 1\nelse:\n    result = 0\n") if step.line == 2
    )
    ((expression, value),) = branch.values
    real = eval(expression, {"n": 2})
    assert branch.is_control
    assert value is real or value is bool(real)


def test_a_copy_stays_if_a_branch_decided_it():
    steps = steps_of("a = 1\nb = a\nif len('x'):\n    c = b\nd = c\nresult = d + 1\n")
    assert [(step.line, step.is_control) for step in steps] == [(6, False), (4, False), (3, True), (1, False)]


def test_an_assumption_is_on_the_step_that_made_it():
    steps = steps_of("from cmath import pi\nx = eval('pi')\nresult = x + 1\n")
    assert [(step.line, len(step.assumptions)) for step in steps[:2]] == [(3, 0), (2, 1)]


def test_a_route_round_a_loop_is_short():
    source = "b = 1\nfor i in range(500):\n    a = b + 1\n    b = a * 1\nresult = -b\n"
    lines = [step.line for step in route(*traced(source), "main.py".__eq__, 1)]
    assert lines == [5, 4, 3, 4, 3, 1]


def test_a_route_ends_on_a_later_line_of_an_expression():
    source = "a = 1\nb = 2\nresult = (a +\n    b)\n"
    assert [step.line for step in route(*traced(source), "main.py".__eq__, 4)] == [3, 4]


def naive_edges(graph, root):
    """Return (site, cause, whether by control) for each edge behind a node, seen through joins."""
    edges, seen, work = set(), set(), [(0, root, False)]
    while work:
        effect, node, is_control = arrival = work.pop()
        if node and arrival not in seen:
            seen.add(arrival)
            site, control, data = graph.at(node)
            if site:
                edges.add((effect, site, is_control))
                effect, is_control = site, False
            work += [(effect, control, True), *((effect, each, is_control) for each in data)]
    return {edge for edge in edges if edge[0]}


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_the_walks_agree_with_a_naive_one(case):
    recording, roots = traced(case.read_text())
    graph = recording.graph.behind(roots)
    truth, found = naive_edges(graph, *roots), graph.edges(roots)
    assert set(found) == recording.slice(roots)
    assert {(site, each, bool(by)) for site, both in found.items() for by in (0, 1) for each in both[by]} == truth
    for site in found:
        hops = graph.path(roots, [site], True)
        assert hops[0].site == site
        assert {(effect.site, cause.site, cause.is_control) for cause, effect in pairwise(hops)} <= truth

    labelled = list(enumerate(case.read_text().splitlines(), 1))
    shown = {step.line for step in flat(explain(recording, roots, 400).causes)}
    for number, line in labelled:
        if line.endswith(("# in", "# out")):
            assert bool(route(recording, roots, "main.py".__eq__, number)) == line.endswith("# in")
            assert line.endswith("# in") or number not in shown


def test_a_value_that_is_noted_again_and_again_costs_little_memory():
    source = "result = 0\nfor i in range(8000):\n    result = (result + i % 2) % 7\n"
    assert explain(*traced(source, memory=4)).causes[0].times == 8000


def test_wiring_takes_no_steps():
    steps = steps_of("""
        import functools
        handlers, registry = [], {}
        def register(function):
            registry[function.__name__] = function
            handlers.append(function)
            return function
        def logged(function):
            @functools.wraps(function)
            def wrapper(*arguments, **keywords):
                return function(*arguments, **keywords)
            return wrapper
        class Order:
            def __init__(self, count):
                self.count = count
        @register
        @logged
        def price(order):
            return order.count * 3
        count = len("ab")
        result = registry["price"](Order(count)) + handlers[0](Order(1))
    """)
    assert {step.line for step in steps} - {2} == {18, 19, 20}


@pytest.mark.parametrize(
    "caller",
    [
        "return fail(n)",
        "try:\n        return fail(n)\n    finally:\n        n = 0",
        "try:\n        return fail(n)\n    except KeyError:\n        raise",
        "with open(os.devnull):\n        return fail(n)",
        "return sorted([0, n], key=lambda each: each and fail(each))",
    ],
)
def test_an_exception_is_followed_to_the_line_that_raised_it(caller):
    source = f"import os\ndef fail(n):\n    return {{}}[n]\ndef call(n):\n    {caller}\ncall(1)\n"
    with tracer_of(Keeping(), Options(values=True)) as tracer:
        with pytest.raises(KeyError):
            exec(tracer.prepare(compile(source, "main.py", "exec"), source.encode()), {})
        recording = tracer.recording(tracer.take_outcome())
    assert [cause.line for cause in explain(recording, [recording.ending.node]).causes] == [3]
