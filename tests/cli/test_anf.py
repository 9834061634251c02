import pytest

from clew.cli import main
from tests.anf.running import output_of

SOURCE = """\
def first():
    return abs(-1), locals()

class Shape:
    def area(self, scale):
        try:
            return abs(scale * 2)
        except self.kind("é\\n"):
            pass

print(first(), Shape().area(-2))
"""


@pytest.fixture
def clew(tmp_path, monkeypatch, capsys):
    def run(*arguments, source=SOURCE):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "m.py").write_text(source, encoding="utf-8")
        return main(["anf", *arguments]), *capsys.readouterr()

    return run


def test_a_file_is_printed_as_a_program_that_does_the_same(clew):
    status, text, _ = clew("m.py", "--explain")
    assert status == 0
    assert "tmp_1001" in text
    assert output_of(text) == output_of(SOURCE) == "(1, {}) 4\n"
    assert [line.partition(":")[0] for line in text.splitlines()[-2:]] == ["# line 2, column 12", "# line 8, column 16"]


def test_one_function_is_numbered_and_explained_alone(clew):
    assert clew("m.py:Shape.area", "--no-cleanup", "--explain")[1].splitlines() == [
        "def area(self, scale):",
        "    try:",
        "        tmp_1001 = scale * 2",
        "        tmp_1002 = abs(tmp_1001)",
        "        return tmp_1002",
        "    except self.kind('é\\n'):",
        "        pass",
        "# line 8, column 16: `self.kind('é\\n')` was left in place: "
        "an exception type is evaluated while the exception is being matched",
    ]


@pytest.mark.parametrize(
    ("argument", "source", "message"),
    [
        ("m.py:area", SOURCE, "it has: first, Shape, Shape.area"),
        ("m.py", "x = (", "m.py:1: syntax error"),
        ("m.py", "pass\nbreak", "m.py:2: syntax error: 'break' outside loop"),
        ("absent.py", "", "cannot read absent.py"),
    ],
)
def test_bad_input_gets_one_line(clew, argument, source, message):
    status, text, error = clew(argument, source=source)
    assert (status, text, error.count("\n")) == (2, "", 1)
    assert message in error
