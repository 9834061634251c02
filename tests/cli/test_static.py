import pytest

from clew.cli._static import slice_statically
from clew.errors import ClewError


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/main.py").write_text("open('ran', 'w')\na = 1\nb = 2\nc = a + b\nd = eval('c')\n")
    (tmp_path / "bad.py").write_text("x = 1\ncontinue\n")


def test_criteria(tmp_path):
    assert slice_statically("app/main.py", "c", None, False, False).lines == (2, 3, 4)
    assert slice_statically("app/main.py", None, ("main.py", 4, "b"), False, False).lines == (3, 4)
    found = slice_statically("app/main.py", None, ("./app/main.py", 2, None), True, False)
    assert found.lines == (2, 4)
    assert found.assumptions == ("line 5: `eval` is taken to read and change no variable of this file",)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("path", "var", "at", "message"),
    [
        ("app/main.py", None, None, "--static needs either --var NAME or --at"),
        ("app/main.py", None, ("bad.py", 1, None), "a static slice covers one file, app/main.py"),
        ("app/main.py", "z", None, "app/main.py: no global named 'z'"),
        ("bad.py", "x", None, "bad.py:2: syntax error: 'continue' not properly in loop"),
        ("none.py", "x", None, "cannot read none.py"),
    ],
)
def test_errors(path, var, at, message):
    with pytest.raises(ClewError, match=message):
        slice_statically(path, var, at, False, False)
