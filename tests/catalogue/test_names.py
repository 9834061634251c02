"""Each name in the catalogue is one that the real library has. tests/tracing/models checks what the rows say."""

import io
import logging
import sys
import types
import warnings
from collections import deque
from importlib.util import find_spec

import click
import pytest

from clew.catalogue import entries, guessed, parse_row, table
from clew.catalogue.vocabulary import KINDS
from clew.checked import oracles  # noqa: F401 (for its plans)
from clew.tracing.models import model_of_row
from clew.tracing.models.names import type_name
from tests.tracing.models.catalogue import all_classes, import_nearest, real_names


def absent(versions):
    """Return those of some names that this version of Python lacks, given the versions that have them."""
    return {
        name for names, minors in versions.items() if sys.version_info.minor not in minors for name in names.split()
    }


def test_kinds():
    for entry in entries("kinds"):
        assert entry.text.upper() in KINDS
        for prefix in entry.prefixes:
            for name in entry.names:
                import_nearest(f"{prefix}.{name}")
    real = set(map(type_name, all_classes()))
    missing = {
        f"{entry.prefixes[0]}.{name}"
        for entry in entries("kinds")
        for name in entry.names
        if not any(f"{prefix}.{name}" in real for prefix in entry.prefixes)
    }
    of_jupyter = set() if find_spec("ipykernel") else {"ipykernel.iostream.OutStream"}
    assert missing - of_jupyter == absent(
        {"builtins.frozendict": range(15, 99), "itertools.batched": range(12, 99), "types.UnionType": range(14)}
    )


def test_oracles():
    listed = [entry for entry in entries("oracles") if entry.prefixes[0] not in ("instruction", "generated")]
    assert all(model_of_row(parse_row(entry.text), "name") for entry in entries("oracles"))
    real = real_names(tuple(sorted({prefix for entry in listed for prefix in entry.prefixes})))
    real |= {f"{name.rsplit('.', depth)[0]}.*" for name in real for depth in range(1, name.count(".") + 1)}
    missing = {
        f"{entry.prefixes[0]}.{name}"
        for entry in listed
        for name in entry.names
        if not any(f"{prefix}.{name}" in real for prefix in entry.prefixes)
    }
    older = "assertDictContainsSubset _deprecate.<locals>.deprecated_func"
    newer = "assertStartsWith assertNotStartsWith assertEndsWith assertNotEndsWith assertIsSubclass assertNotIsSubclass"
    lacking = absent({older: [11], f"{newer} assertHasAttr assertNotHasAttr": range(14, 99)})
    of_older_pytest = "_pytest.raises.RaisesContext.__exit__"
    assert missing == {of_older_pytest, *(f"unittest.case.TestCase.{name}" for name in lacking)}


def test_guesses():
    owners = (dict, deque, types.GeneratorType, io.StringIO, logging.Logger, warnings, click, sys)
    owners += tuple(map(import_nearest, ("builtins", "pprint", "runpy")))
    pandas = pytest.importorskip("pandas")
    owners += (pandas.DataFrame, pandas.Series, pandas.Series.str)
    assert [name for name in guessed("") if not any(hasattr(owner, name) for owner in owners)] == []
    assert {f"instruction.{guess}" for guess in guessed("might_").values()} <= table("oracles").keys()
