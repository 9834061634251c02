"""Models are chosen and planned in the middle of the program, which must not be able to tell."""

import collections
import decimal
import functools
import gc
import io
import itertools
import logging
import os
import pathlib
import sqlite3
import sys
import threading
from unittest import mock

import numpy
import pytest

from clew.checked import oracles  # noqa: F401 (for its plans)
from clew.tracing import Policy, Settings, Sources
from clew.tracing.models import Models
from clew.tracing.models.plans import PLANS, Access, stands_for

SPECIAL_METHODS = """
    getattribute getattr eq ne lt ge hash bool len iter contains getitem str repr format fspath index int bytes get
    instancecheck subclasscheck
"""
BASES = [
    *(object, str, bytes, int, list, tuple, dict, Exception, staticmethod, functools.partial, io.StringIO),
    *(type(pathlib.Path()), logging.Logger, logging.LoggerAdapter, threading.Thread, decimal.Context, type(sys)),
]
heard = []


def listeners(base):
    """Special methods that note that they were called."""

    def listener(name):
        def listen(*arguments):
            heard.append(name)
            return getattr(base, name)(*arguments)

        return listen

    return {f"__{name}__": listener(f"__{name}__") for name in SPECIAL_METHODS.split()}


def spy(base):
    watchful = type("Watchful", (type(base),), listeners(type(base)))
    watched = property(lambda self: heard.append("property"))
    names = ("level", "parent", "handlers", "run", "write", "base", "parts", "__class__", "__wrapped__")
    cls = watchful("Spy", (base,), listeners(base) | dict.fromkeys(names, watched))
    return base.__new__(cls, *[print] * (base in (functools.partial, staticmethod)))


def function_of_spies():
    def function():
        pass

    function.__module__ = function.__wrapped__ = spy(object)
    return function


def cyclic():
    logger = logging.Logger("loop")
    logger.parent = logger.__wrapped__ = logger
    logger.handlers, logger.level = [None, spy(object)], spy(int)
    return logger


def closed(stream):
    stream.close()
    return stream


@pytest.fixture(scope="module")
def oddities():
    spies = [spy(base) for base in BASES]
    released = memoryview(b"")
    released.release()
    return [
        *spies,
        *map(type, spies),
        *(None, -1, 1 << 80, "", "\0", "\udc80", "1 +", "(" * 300, b"\xff", {}, [], collections.UserDict(), released),
        *(function_of_spies(), cyclic(), closed(io.FileIO(os.devnull)), closed(sqlite3.connect(":memory:"))),
        *(
            numpy.add,
            numpy.zeros(2)[1:],
            pathlib.PureWindowsPath("c:/a"),
            print,
            [].append,
            dict.fromkeys,
            len.__call__,
        ),
    ]


@pytest.fixture(autouse=True)
def nothing_is_run_or_imported(oddities):
    modules = set(sys.modules)
    gc.collect()
    heard.clear()
    yield
    assert heard == []
    assert set(sys.modules) == modules


def test_choosing_a_model_and_a_kind(oddities):
    policy = Policy(Sources([]), Settings())
    models = policy.models
    for each in oddities:
        assert models.of(each) is models.of(each)
        assert policy.kinds.of(type(each)) > 0
        assert stands_for(each) is stands_for(each)


def test_plans(oddities):
    keywords = "file mode dir inplace copy globals stdout filename random_state args".split()  # noqa: SIM905
    pairs = [(first, second) for each in oddities for first, second in ((each, each), ("a", each), (each, "w"))]
    calls = [((), {}), *((pair, {}) for pair in pairs), *(((), dict.fromkeys(keywords, each)) for each in oddities)]
    for name, (arguments, named) in itertools.product(sorted(PLANS), calls):
        accesses = PLANS[name](arguments[0] if arguments else eval, arguments, named)
        assert all(type(each) is Access and (each.name is None or type(each.name) is str) for each in accesses), name
        assert heard == [], name


def test_a_patched_os_is_not_called():
    with mock.patch("os.stat") as stat, mock.patch("os.getcwd") as getcwd, mock.patch("os.path.join") as join:
        assert list(PLANS["opens_file"](open, (pathlib.PurePosixPath("a"), "w"), {}))
    assert (stat.called, getcwd.called, join.called) == (False, False, False)


def test_a_patched_builtin_is_not_called():
    models, plain, called = Models({}), len, []
    with mock.patch("builtins.len", lambda value: called.append(value) or plain(value)):
        models.of(print)
        list(PLANS["opens_file"](open, ("a",), {}))
        seen = list(called)
    assert seen == []
