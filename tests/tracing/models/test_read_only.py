"""Call library functions with all sorts of arguments: whatever they change or read, the row must say that they may."""

import array
import ast
import collections
import contextlib
import copy
import hashlib
import io
import itertools
import pickle
import random
import warnings
from importlib import import_module
from types import ModuleType, SimpleNamespace

import numpy
import pandas
import pytest

from clew.catalogue import CHANGING, EFFECTS
from clew.tracing.models import Models
from clew.tracing.models.names import names_of
from clew.tracing.models.plans import PLANS
from tests.tracing.models.catalogue import callables_in

MODELS = Models({})
SAMPLES = [
    lambda: 1,
    lambda: "b",
    lambda: [3, 1, 2],
    lambda: {"b": 1, 1: 2},
    lambda: {1, "b", 5},
    lambda: bytearray(b"ba12"),
    lambda: io.StringIO("1\n"),
    lambda: io.BytesIO(b"1\n"),
    lambda: SimpleNamespace(b=1),
]
ARRAYS = [lambda: 1, lambda: "b", lambda: numpy.array([2, 0, 1]), lambda: numpy.array([[2.0, 0.5], [1.0, 3.0]])]
MODULES = """
    builtins collections heapq bisect itertools functools operator copy json re math statistics string textwrap struct
    base64 binascii csv pickle marshal dataclasses pprint difflib shlex html urllib.parse tomllib hashlib zlib reprlib
"""
INTERACTIVE = {"breakpoint", "help", "input", "exit", "quit", "license", "credits", "copyright", "open", "main"}
GLOBAL = {"register_dialect", "unregister_dialect", "field_size_limit", "eval", "exec"}
RECEIVERS = [
    *SAMPLES[2:8],
    lambda: collections.deque([3, 1, 2]),
    lambda: collections.OrderedDict(b=1, a=2),
    lambda: collections.defaultdict(list, b=1),
    lambda: collections.Counter("abb"),
    lambda: collections.ChainMap({"b": 1}, {1: 2}),
    lambda: collections.UserDict(b=1),
    lambda: collections.UserList([3, 1, 2]),
    lambda: array.array("b", [3, 1, 2]),
    lambda: random.Random(1),
    hashlib.sha256,
    hashlib.blake2b,
]


def snapshot(value):
    """Return something that is equal for two objects in the same state."""
    match value:
        case io.StringIO() | io.BytesIO():
            return value.closed or (value.getvalue(), value.tell())
        case random.Random():
            return value.getstate()
        case numpy.ndarray():
            return value.shape, value.tobytes()
        case pandas.Series() | pandas.DataFrame():
            return [list(axis) for axis in value.axes], str(value.to_numpy().tolist())
        case ast.AST():
            return ast.dump(value, include_attributes=True)
        case set():
            return copy.deepcopy(value)
        case _ if hasattr(value, "hexdigest"):
            return value.hexdigest()
    try:
        return pickle.dumps(value)
    except Exception:  # something that cannot be pickled has been put in it
        return None


def may_change(row, arguments, place):
    effect, argument = row.positional[min(place, 3)], arguments[place]
    reads = effect & EFFECTS["ITEMS"] == EFFECTS["ITEMS"]
    advances = reads and hasattr(argument, "__next__")
    adds_default = row.special == "load" and isinstance(argument, collections.defaultdict)
    return effect & CHANGING or advances or adds_default


def unannounced_changes(function, choices):
    row = MODELS.row(function)
    if all(effect & CHANGING for effect in row.positional):
        return
    for makers in choices:
        arguments = [make() for make in makers]
        before = [snapshot(each) for each in arguments]
        planned = (
            [step.target for step in PLANS[row.plan](function, tuple(arguments), {}) if step.effect & CHANGING]
            if row.plan
            else []
        )
        try:
            function(*arguments)
        except Exception:
            continue
        for place, argument in enumerate(arguments):
            announced = may_change(row, arguments, place) or any(each is argument for each in planned)
            if not announced and snapshot(argument) != before[place]:
                yield f"{next(names_of(function))} changes argument {place}"


# Pairs of arguments that only a read to some depth can tell apart.
ALIKE = [
    ("SHAPE", lambda: [1, 2], lambda: [1, 2, 3]),
    ("SHAPE", lambda: {"b": 1}, lambda: {"b": 1, 1: 2}),
    ("ITEMS", lambda: [1, 2], lambda: [3, 1]),
    ("ITEMS", lambda: ["b", "c"], lambda: ["d", "b"]),
    ("ITEMS", lambda: {"b": 1}, lambda: {"b": 2}),
    ("VALUE", lambda: [[1], [2]], lambda: [[3], [2]]),
    ("VALUE", lambda: {"b": [1]}, lambda: {"b": [2]}),
]


def plain_result(function, arguments):
    """Return a result that shares nothing with the arguments, and so holds only what the call has read."""
    try:
        result = function(*arguments)
    except Exception:
        return None
    return result if type(result) in (bool, int, float, str, bytes) else None


def unannounced_reads(function, others):
    row = MODELS.row(function)
    for (depth, *makers), other, place in itertools.product(ALIKE, others, (0, 1)):
        if row.positional[place] & EFFECTS[depth] != EFFECTS[depth] and place <= len(other):
            calls = [[each() for each in (*other[:place], make, *other[place:])] for make in makers]
            first, second = (plain_result(function, arguments) for arguments in calls)
            if first is not None and second is not None and first != second:
                yield f"{next(names_of(function))} reads the {depth} of argument {place}"


def choices(first, samples):
    """Every choice of up to two more arguments, the second from the simplest."""
    return [(*first, *rest) for rest in [(), *zip(samples), *itertools.product(samples, samples[:3])]]


@pytest.fixture(autouse=True)
def quiet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        yield


def functions_of(module):
    found = callables_in(module) if isinstance(module, ModuleType) else {}
    return [each for name, each in found.items() if name[0] != "_" and name not in INTERACTIVE | GLOBAL]


def methods_of(value):
    found = {name: each for base in reversed(type(value).__mro__[:-1]) for name, each in callables_in(base).items()}
    public = (name for name in found if name[0] != "_" or name[:2] == "__")
    return [found[name] for name in public if name not in ("__new__", "__del__", "__setstate__")]


@pytest.mark.parametrize("module", MODULES.split())
def test_functions(module):
    cases = [*choices((), SAMPLES), *((SAMPLES[1], each, SAMPLES[0], SAMPLES[0]) for each in SAMPLES)]
    functions = functions_of(import_module(module))
    assert functions
    assert {found for each in functions for found in unannounced_changes(each, cases)} == set()


@pytest.mark.parametrize("make", RECEIVERS, ids=lambda make: type(make()).__name__)
def test_methods(make):
    cases = choices([make], SAMPLES[:6])
    assert {found for each in methods_of(make()) for found in unannounced_changes(each, cases)} == set()


@pytest.mark.parametrize("make", ARRAYS[2:], ids=["vector", "matrix"])
def test_numpy(make):
    skipped = ("test", "info", "show_", "set", "memmap")
    functions = [each for name, each in callables_in(numpy).items() if not name.startswith(("_", *skipped))]
    cases = [(make,), (make, make), (make, ARRAYS[0]), (make, make, make), (make, ARRAYS[0], ARRAYS[0])]
    callables = [*functions, *methods_of(make())]
    assert {found for each in callables for found in unannounced_changes(each, cases)} == set()


def test_reads():
    functions = [each for module in MODULES.split() for each in functions_of(import_module(module))]
    functions += [each for make in RECEIVERS for each in methods_of(make())]
    by_address = {"builtins.id", "builtins.object.__sizeof__"}
    found = {found for each in set(functions) for found in unannounced_reads(each, [(), *zip(SAMPLES[:4])])}
    assert {each for each in found if each.split()[0] not in by_address} == set()


def test_the_check_finds_a_wrong_row(monkeypatch):
    monkeypatch.setitem(globals(), "MODELS", Models({"builtins.list.sort": "value", "builtins.repr": "items"}))
    assert set(unannounced_reads(repr, [()])) == {"builtins.repr reads the VALUE of argument 0"}
    assert list(unannounced_changes(list.sort, [(SAMPLES[2],)])) == ["builtins.list.sort changes argument 0"]
