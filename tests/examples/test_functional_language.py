import importlib
import shutil
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from examples.functional_language import fun

HERE = Path(fun.__file__).parent


@pytest.fixture
def sample(tmp_path, monkeypatch):
    fun.compile_file(Path(shutil.copy(HERE / "sample.fun", tmp_path)))
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("sample")
    del sys.modules["sample"]


def test_closures(sample):
    assert sample.answer == 42
    assert [*map(sample.compose(str)(sample.add(1)), [1, 2])] == ["2", "3"]


def test_where_bindings_are_mutually_recursive_and_private(sample):
    assert [sample.parity(7), sample.parity(10)] == [(False, True), (True, False)]
    assert not hasattr(sample, "even")


def test_tuple_parameters(sample):
    assert sample.slope(((1, 1), (3, 6))) == 2.5


@pytest.mark.parametrize(
    ("argument", "error", "text"),
    [(((1, 1), (1, 6)), ZeroDivisionError, "rise / run"), ((1, 2), TypeError, "((x0, y0), (x1, y1))")],
)
def test_a_traceback_points_at_the_source(sample, argument, error, text):
    with pytest.raises(error) as raised:
        sample.slope(argument)
    frame = traceback.extract_tb(raised.tb)[-1]
    assert (Path(frame.filename).name, frame.lineno, frame.name) == ("sample.fun", 12, "slope")
    assert frame.line[frame.colno : frame.end_colno] == text


def test_the_command_writes_a_module_that_needs_no_clew(tmp_path):
    subprocess.run([sys.executable, fun.__file__, shutil.copy(HERE / "sample.fun", tmp_path)], check=True)
    command = [sys.executable, "-S", "-c", "import sample; print(sample.answer)"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "42\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("f x = \n  x +", "expected a value, found the end"),
        ("f x =\n (x;", r"expected '\)', found ';'"),
        ("\nif = 1", "expected a name, found 'if'"),
    ],
)
def test_a_syntax_error_says_where(source, message):
    with pytest.raises(SyntaxError, match=message) as raised:
        fun.Parser(source, "bad.fun").program("")
    assert (raised.value.filename, raised.value.lineno) == ("bad.fun", 2)
