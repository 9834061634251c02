"""The changes that are proposed, against the compiler."""

import ast
import inspect
import shlex
import textwrap

import pytest

from clew.mutation.equivalence import is_equivalent
from clew.mutation.loading import FLIP
from clew.mutation.operators import Source

AWKWARD = '''\
class Naïve:
    def größe(self, é, *rest, limit: "int" = 3) -> "int":
        """Text."""
        total = ("é" + é  # a + b
                 ) * (limit
                      - 1)
        if (total is  not None
                and é not in rest):
            print(f"{é!r}", (limit), *rest,
                  sep="", )
        del total, \\
            é
        return [x for x in rest if not(x)][1:limit]
'''


def on_disk(text, change):
    lines = text.encode().splitlines(keepends=True)
    (first, start), (last, end) = change.start, change.end
    middle = lines[first - 1][:start] + change.replacement.encode() + lines[last - 1][end:]
    return b"".join([*lines[: first - 1], middle, *lines[last:]])


def changed_lines(text, line, kind="mutations"):
    source = Source("m.py", textwrap.dedent(text))
    return [source.text.diff(each)[-1][2:] for each in getattr(source, kind)(line)]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("text", [AWKWARD, inspect.getsource(shlex.quote)], ids=["awkward", "shlex"])
def test_a_change_in_memory_is_that_on_disk_and_moves_no_line(text):
    source, original = Source("m.py", text + "end = 0\n"), ast.dump(ast.parse(text))
    lines = range(1, text.count("\n") + 1)
    changes = [
        each for line in lines for each in (*source.mutations(line), *source.repairs(line), *source.flips(line, 1))
    ]
    assert len(changes) > 30
    for change in changes:
        tree = ast.parse(source.text.changed([change]))
        assert tree.body.pop().lineno == len(lines) + 1
        assert ast.dump(tree) == ast.dump(ast.parse(on_disk(text, change))) != original, change


def test_mutations_of_a_condition():
    expected = ["if False:", "if True:", "if n >= 100:", "if n <= 100:", "if n > 101:"]
    assert changed_lines("if n > 100:\n    pass\n", 1) == expected


def test_repairs_swap_variables_and_attributes():
    text = "def f(self, a, b):\n    self.left = self.lefts\n    return a, self.left\n"
    assert {"return b, self.left", "return a, self.lefts"} <= set(changed_lines(text, 3, "repairs"))


def test_repairs_sort_and_convert():
    text = "def f(names, n):\n    for name in names:\n        print(n)\n"
    assert "for name in sorted(names):" in changed_lines(text, 2, "repairs")
    assert "n = abs(n); print(n)" in changed_lines(text, 3, "repairs")


def test_a_pattern_is_repaired_on_the_line_of_each_part():
    text = 'WORD = r"""é[a-z]\n  (?:\\d{2})+$"""\nNAME = "a+b"\n'
    assert changed_lines(text, 1, "pattern_repairs")[1:] == ['WORD = r"""é[\\Sa-z]']
    expected = [r'(?:\S{2})+$"""', r'(?:\d*)+$"""', r'(?:\d{2})*$"""', r'(?:\d{2})+"""']
    assert changed_lines(text, 2, "pattern_repairs") == expected
    assert changed_lines(text, 3, "pattern_repairs") == []


def test_a_flip_wraps_each_condition():
    (flip,) = Source("m.py", "x = [a for a in b if a]\n").flips(1, 2)
    assert flip.replacement == f"{FLIP}((a), 2)"


@pytest.mark.parametrize("line", ['"""Text."""', "x: List[3]", '__all__ = ["a"]', "assert x > 1", 'def f(a: "T"): ...'])
def test_what_changes_no_behaviour_is_left_alone(line):
    assert changed_lines(line + "\n", 1) == []


def test_a_change_that_does_not_compile_is_not_equivalent():
    source = Source("m.py", "def f():\n    n = 0\n    def g():\n        nonlocal n\n")
    assert not is_equivalent(source.mutations(2)[0], source.text)


def test_no_change_repeats_a_secret():
    source = Source(
        "m.py", 'def f(given):\n    password = "hunter2hunter2"\n    if password == "hunter2hunter2": pass\n'
    )
    changes = [each for line in (2, 3) for each in (*source.mutations(line), *source.repairs(line))]
    assert changes
    assert not [each for each in changes if "hunter" in each.replacement.lower()]


@pytest.mark.parametrize(("line", "expected"), [(4, False), (5, False), (7, True), (8, True)])
def test_a_jump_to_where_control_goes_anyway_is_equivalent(line, expected):
    text = """\
        def f(rows):
            for row in rows:
                if row:
                    continue
                print(row)
                if row == 0:
                    continue
            return None
        """
    source = Source("m.py", textwrap.dedent(text))
    assert is_equivalent(source.mutations(line)[0], source.text) is expected
