"""The built-in rows, checked against the interpreter that they describe."""

import builtins
import sys
import types
from importlib import import_module
from importlib.util import find_spec

import pytest

from clew.catalogue import CALL_TABLES, UNKNOWN, parse_row
from clew.catalogue import entries as entries_of
from clew.tracing.models import Models, model_of_row
from clew.tracing.models.names import names_of
from tests.systems import needs, on_windows
from tests.tracing.models.catalogue import callables_in, real_names, unwrapped

ENTRIES = [entry for table in CALL_TABLES for entry in entries_of(table)]
NOT_MODULES = ("instruction", "generated", "*")

# The names, and the [prefixes], that only some versions have.
VERSIONS = {
    (11,): "io.open io.text_encoding io.open_code",
    (11, 14, 15): "[io]",
    (13,): "[pathlib._local]",
    (11, 12, 14, 15): "[pathlib]",
    (15,): """
        [builtins.frozendict] [builtins.sentinel] [math.integer] builtins.bytearray.take_bytes builtins.frozendict
        builtins.sentinel
    """,
    (12, 13, 14, 15): "[_io]",
    (12, 13): "pathlib.Path.__init__",
    (13, 14, 15): """
        [_decimal] dataclasses._replace glob.translate posix._path_splitroot_ex posix.process_cpu_count
    """,
    (14, 15): """
        [concurrent.futures.interpreter] io.Reader.* io.Writer.*
        [_py_warnings] [annotationlib] _heapq.heapify_max builtins.bytearray.resize
    """,
}
WINDOWS_VERSIONS = {
    range(12, 13): "[ntpath] ntpath.isjunction",
    range(12, 16): """
        nt._path_exists nt._path_isdir nt._path_isfile nt._path_islink nt._path_isdevdrive nt.listdrives nt.listmounts
        nt.listvolumes [_wmi] _wmi.exec_query
    """,
    range(13, 16): "nt._path_lexists nt._path_isjunction nt._findfirstfile nt.lchmod",
}
COVERED_MODULES = """
    builtins collections heapq bisect itertools functools operator copy json re io random math os.path pathlib logging
    csv dataclasses enum contextlib string tempfile sqlite3 subprocess threading queue asyncio concurrent.futures
    weakref statistics textwrap datetime decimal fractions time glob
"""
OTHER_TYPES = [
    *(types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType, types.MappingProxyType),
    *(type({}.keys()), type({}.values()), type({}.items())),
]


def test_every_row_parses():
    assert all(model_of_row(parse_row(row), "name") for _, _, row in ENTRIES if row != UNKNOWN)


def unreal(tables):
    """Return the names and the [prefixes] in some tables that the engine would never look up here."""
    entries = [each[:2] for table in tables for each in entries_of(table) if each.prefixes[0] not in NOT_MODULES]
    real = real_names(tuple(sorted({prefix for prefixes, _ in entries for prefix in prefixes})))
    real = real | {f"{name.rsplit('.', depth)[0]}.*" for name in real for depth in range(1, name.count(".") + 1)}
    missing = set()
    for prefixes, names in entries:
        missing |= {f"{prefixes[0]}.{name}" for name in names if not any(f"{each}.{name}" in real for each in prefixes)}
        section = [name for heading, others in entries if heading is prefixes for name in others]
        missing |= {f"[{each}]" for each in prefixes if not any(f"{each}.{name}" in real for name in section)}
    return missing


def of_other_versions(table):
    return {name for minors, names in table.items() if sys.version_info.minor not in minors for name in names.split()}


@needs("the posix module")
def test_every_name_is_one_that_the_engine_would_look_up():
    of_windows = {"[nt]", "[nt.DirEntry]", "[nt.ScandirIterator]"}
    of_jupyter = set() if find_spec("ipykernel") else {"[ipykernel.displayhook]", "[ipykernel.iostream]"}
    assert unreal(set(CALL_TABLES) - {"windows"}) == of_other_versions(VERSIONS) | of_windows | of_jupyter


@on_windows
def test_so_is_every_name_for_windows():
    """`make test-windows` takes CopyFile2 away."""
    assert unreal(["windows"]) - {"_winapi.CopyFile2"} == of_other_versions(WINDOWS_VERSIONS)
    assert not any(each.startswith(("[nt", "nt")) for each in unreal(["system"]))


def public_callables(module):
    names = getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")])
    for value in (unwrapped(getattr(module, name)) for name in names):
        if callable(value):
            yield value
        if isinstance(value, type):
            for base in value.__mro__:
                yield from (method for name, method in callables_in(base).items() if not name.startswith("_"))


def unmodelled(callables):
    models = Models({})

    def is_traced(each):
        function = each.__init__ if isinstance(each, type) else each
        return isinstance(function, types.FunctionType) and not models.has_row(function)

    assumed = (each for each in callables if "has no model" in (models.row(each).assumption or ""))
    return {next(names_of(each)) for each in assumed if not is_traced(each)}


@pytest.mark.parametrize("module", COVERED_MODULES.split())
def test_every_public_callable_is_traced_or_has_a_model(module):
    assert unmodelled(public_callables(import_module(module))) == set()


def test_every_method_of_a_built_in_type_has_a_model():
    classes = [*(each for each in vars(builtins).values() if isinstance(each, type)), *OTHER_TYPES]
    classes = [cls for cls in classes if cls.__module__ == "builtins"]
    assert unmodelled(method for cls in classes for method in callables_in(cls).values()) == set()


def test_a_stranger_has_none():
    assert unmodelled([pytest.importorskip, pytest.MonkeyPatch]) == {
        next(names_of(each)) for each in (pytest.importorskip, pytest.MonkeyPatch)
    }
