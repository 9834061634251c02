import collections
import dataclasses
import datetime
import decimal
import enum
import pathlib
import sys

import numpy
import pandas
import pytest

from clew.slicing.why import explain
from clew.tracing import Keeping, Options
from clew.tracing.sketches import sketch
from tests.tracing.recorded import record

Point = collections.namedtuple("Point", "x y")
Colour = enum.IntEnum("Colour", "RED")


@dataclasses.dataclass(slots=True)
class Row:
    cents: int
    tags: list


def text_of(value):
    return "".join(repr(part) if at % 2 else part for at, part in enumerate(sketch(value)[1:]))


@pytest.mark.parametrize(
    "value",
    [
        [1, "a", None],
        (1,),
        {"a": (1.5, True)},
        {3},
        set(),
        Point(1, 2),
        Row(5, [1]),
        decimal.Decimal("1.10"),
        range(3),
        b"ab",
        KeyError("a"),
        1 << 70,
    ],
)
def test_a_small_value_is_its_repr(value):
    assert text_of(value) == repr(value).replace("set()", "set({})")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (list(range(1000)), "[0, 1, 2, 3, … 1,000 in all]"),
        (datetime.datetime(2024, 1, 31, 9, 5), "2024-01-31 09:05:00"),
        (datetime.timedelta(1), "1 day, 0:00:00"),
        (Colour.RED, "Colour.RED"),
        (pathlib.PurePosixPath("a") / "b.txt", "Path('a/b.txt')"),
        (collections.Counter("aa"), "Counter({'a': 2})"),
        (numpy.zeros((2, 3)), "<ndarray (2, 3) of float64>"),
        (numpy.int64(4), "4"),
        (pandas.DataFrame({"a": [1, 2, 3], "b": list("xyz")}), "<DataFrame (3, 2)>"),
        (pandas.DataFrame({"a": [1, 1], "b": [2, 3], "c": [0, 0]}).groupby(["a", "b"])["c"].sum(), "<Series (2,)>"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_others_are_brief(value, text):
    assert text_of(value) == text


@pytest.mark.parametrize(
    "base", [object, list, dict, set, tuple, str, bytes, int, float, Exception, decimal.Decimal, collections.deque]
)
def test_none_of_the_programs_code_runs(base):
    calls = []

    def spy(*arguments):
        calls.append(arguments)
        raise RuntimeError

    names = "repr str len iter getitem getattribute getattr eq hash bool format index class dict"
    spies = {f"__{name}__": property(spy) if name in ("class", "dict") else spy for name in names.split()}
    meta = type("Meta", (type,), {"__getattribute__": spy, "__eq__": spy, "__hash__": spy, "__name__": property(spy)})
    value = meta("Spy", (base,), {**spies, "items": spy, "keys": spy})()
    text_of([value, {"a": value}, Row(value, value)])
    assert len(calls) == 0


def test_the_programs_arguments_are_not_listed(monkeypatch):
    monkeypatch.setattr("sys.argv", ["main.py", "ada", "hunter2"])
    assert text_of(sys.argv[1:]) == "<2 of the program's arguments>"


def test_a_long_loop_keeps_money_and_lengths():
    source = """
        from decimal import Decimal
        total, rows = Decimal(0), []
        for lap in range(12_000):
            rows.append(lap)
            seen = rows
            total += Decimal("0.5")
        result = total + len(seen)
    """
    recording, _ = record(source, Keeping(None), Options(values=True))
    steps = explain(recording, [recording.variables["result"]], 50).breadth_first()
    shown = {f"{name} = {value!r}" for step in steps for name, value in step.values}
    assert {"total = Decimal('6000.0')", "seen = <list of 12,000>"} <= shown
