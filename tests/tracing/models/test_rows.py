"""Users' own rows, and what is assumed where there is none."""

import sys
from textwrap import dedent

import pytest

import clew
from clew.errors import ClewError
from clew.tracing import read_settings

LIBRARY = """
    # clew: untraced
    store = {}
    def call(first=None, second=None):
        pass
    def load():
        pass
    class Box:
        def __init__(self, content):
            pass
"""
# Which lines are in the slice shows what the call was taken to read or to change.
READING = """
    import library
    class Thing: pass
    thing = Thing()
    inner = [thing]
    outer = [0, inner]
    outer.append(0)  # length
    outer[0] = 1  # item
    inner.append(2)  # nested
    thing.name = 3  # attribute
    result = library.call(outer)
"""
CHANGING = """
    import library
    inner = []
    outer = [inner]
    library.call({})  # call
    result = {}
"""


@pytest.fixture
def sliced(tmp_path, monkeypatch):
    """Slice a program under some rows. Return the comments of the lines that are in, and the assumptions."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def sliced(program, **rows):
        table = "".join(f'"library.{name}" = "{row}"\n' for name, row in rows.items())
        (tmp_path / "pyproject.toml").write_text(f"[tool.clew.models]\n{table}")
        (tmp_path / "library.py").write_text(dedent(LIBRARY))
        (path := tmp_path / "program.py").write_text(dedent(program))
        found = clew.slice_module_at_return(path)
        lines = (dedent(program).splitlines()[number - 1] for number in found.lines[str(path)])
        return " ".join(line.partition("# ")[2] for line in lines if "#" in line), str(found.assumptions)

    yield sliced
    sys.modules.pop("library", None)


@pytest.mark.parametrize(
    ("row", "read"),
    [
        ("ref", ""),
        ("shape", "length"),
        ("items", "length item"),
        ("value", "length item nested"),
        ("all", "length item nested attribute"),
        ("ref, first=value", "length item nested"),
    ],
)
def test_each_way_to_read(sliced, row, read):
    found, assumptions = sliced(READING, call=row)
    assert found == read
    assert "library" not in assumptions


@pytest.mark.parametrize(
    ("row", "arguments", "result", "changed"),
    [
        ("all", "outer", "outer", False),
        ("writes", "outer", "outer", True),
        ("changes", "outer", "outer", True),
        ("changes", "outer", "inner", False),
        ("wrecks", "outer", "inner", True),
        ("changes, value", "second=0, first=outer", "outer", True),
        ("changes, value", "[], second=outer", "outer", False),
        ("calls, ref", "inner.append, 0", "inner", True),
        ("calls, ref", "inner.count, 0", "inner", False),
        ("calls, ref", "list.sort, inner", "inner", True),
        ("keeps", "[inner.append]", "inner", True),
    ],
)
def test_each_way_to_change(sliced, row, arguments, result, changed):
    assert sliced(CHANGING.format(arguments, result), call=row)[0] == ("call" if changed else "")


def test_a_call_with_no_row_may_change_anything_and_says_so_where_that_matters(sliced):
    found, assumptions = sliced(CHANGING.format("outer", "inner"))
    assert found == "call"
    assert "library.call has no model" in assumptions
    assert "library" not in sliced(CHANGING.format("[]", "inner"))[1]


def test_named_state_joins_calls(sliced):
    program = "import library\nlibrary.call(1)  # call\nresult = library.load()"
    assert sliced(program, call="value; writes store", load="ref; reads store")[0] == "call"
    assert sliced(program, call="value; writes store", load="ref; reads cache")[0] == ""


def test_a_wildcard_gives_way_to_a_name(sliced):
    assert sliced(READING, **{"*": "shape"})[0] == "length"
    assert sliced(READING, **{"*": "shape", "call": "ref"})[0] == ""


def test_a_row_may_state_an_assumption(sliced):
    assert "library.call asks a server" in sliced(READING, call="ref; assumes asks a server")[1]


def test_the_row_of_a_class_serves_for_its_initialiser(sliced):
    program = """
        import library
        class Crate(library.Box):
            def __init__(self):
                content = []
                content.append(1)  # filled
                super().__init__(content)  # initialised
        result = Crate()
    """
    assert sliced(program, Box="items")[0] == "filled initialised"
    assert sliced(program, Box="ref")[0] == "initialised"


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ('"a.b" = "valeu"', "unknown word 'valeu'; expected one of ref, shape"),
        ('"a.b" = ""', "an argument with no word"),
        ('"a.b" = "value,"', "an argument with no word"),
        ('"a.b" = "key=value"', "from 1 to 4 positional"),
        ('"a.b" = "ref, ref, ref, ref, ref"', "from 1 to 4 positional"),
        ('"a.b" = "ref, two words=value"', "'two words' where the name of a parameter"),
        ('"a.b" = "ref; reads"', "nothing after 'reads'"),
        ('"a.b" = "ref; as append"', "unknown word 'as'"),
        ('"a.b" = "operates"', "unknown word 'operates'"),
        ('"b" = "ref"', "must be a dotted name"),
        ('"a.b*" = "ref"', "must be a dotted name"),
    ],
)
def test_a_bad_row_is_refused_by_name(tmp_path, entry, complaint):
    (tmp_path / "pyproject.toml").write_text(f"[tool.clew.models]\n{entry}\n")
    with pytest.raises(ClewError, match=complaint) as raised:
        read_settings(str(tmp_path))
    assert "pyproject.toml" in str(raised.value)
    assert entry.split('"')[1] in str(raised.value)
