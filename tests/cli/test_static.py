import os

import pytest

from clew.cli.static import slice_statically
from clew.errors import ClewError


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/main.py").write_text("open('ran', 'w')\na = 1\nb = 2\nc = a + b\nd = eval('c')\n")
    (tmp_path / "bad.py").write_text("x = 1\ncontinue\n")
    (tmp_path / "imports_bad.py").write_text("from bad import x\n")


def lines(script, var, at=None, forward=False):
    sliced = slice_statically(script, var, at, forward, False, os.getcwd())
    return {file.path.replace(os.sep, "/"): file.lines for file in sliced.files}


def test_criteria(tmp_path):
    assert lines("app/main.py", "c") == {"app/main.py": (2, 3, 4)}
    assert lines("app/main.py", None, ("main.py", 4, "b")) == {"app/main.py": (3, 4)}
    assert lines("app/main.py", None, ("./app/main.py", 2, None), forward=True) == {"app/main.py": (2, 4)}
    assumptions = slice_statically("app/main.py", "c", None, False, False, "").assumptions
    assert assumptions == ("line 5: `eval` is taken to read and change no variable of this file",)
    assert not (tmp_path / "ran").exists()


def test_a_slice_and_its_criterion_may_be_in_imported_files(tmp_path):
    (tmp_path / "app/rates.py").write_text("RATE = 2\nOTHER = 3\ndef price(n):\n    return n * RATE\n")
    (tmp_path / "app/shop.py").write_text("from rates import price\nunused = 1\ntotal = price(3)\n")
    expected = {"app/shop.py": (1, 3), "app/rates.py": (1, 3, 4)}
    assert lines("app/shop.py", "total") == lines("app/shop.py", None, ("rates.py", 4, None)) == expected


@pytest.mark.parametrize(
    ("path", "var", "at", "message"),
    [
        ("app/main.py", None, None, "--static needs either --var NAME or --at"),
        ("app/main.py", None, ("bad.py", 1, None), "app/main.py: bad.py is neither this file nor one of its project"),
        ("app/main.py", "z", None, "app/main.py: no global named 'z'"),
        ("bad.py", "x", None, "bad.py:2: syntax error: 'continue' not properly in loop"),
        ("imports_bad.py", "x", None, "/bad.py:2: syntax error"),
        ("none.py", "x", None, "cannot read none.py"),
    ],
)
def test_errors(path, var, at, message):
    with pytest.raises(ClewError, match=message):
        slice_statically(path, var, at, False, False, "")
