import re
import subprocess
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.runnable import cut_and_run

CASES = Path(__file__).parent.parent / "cases" / "slices"


def formatted(project, kind, text, *arguments):
    project.write(text)
    ended = project.clew("slice", "--format", kind, "-o", "out", *(arguments or ["--var", "result"]), "main.py")
    assert ended.returncode == 0, ended.stderr
    return (project.directory / "out").read_text("utf-8")


def test_dot_has_an_arrow_from_each_cause_to_its_effect(project):
    dot = formatted(project, "dot", "a = 1\nb = 2\nspare = 3\nif a:\n    result = (1 +\n        b)\n")
    lines = {name: int(line) for name, line in re.findall(r'(n\d+) \[label="(\d+) ', dot)}
    edges = {(lines[a], lines[b], style) for a, b, style in re.findall(r"(n\d+) -> (n\d+) .*style=(\w+)", dot)}
    assert sorted(lines.values()) == [1, 2, 4, 5, 6]
    assert edges == {(1, 4, "solid"), (4, 5, "dashed"), (2, 5, "solid"), (6, 5, "solid")}


@pytest.mark.graphviz
def test_graphviz_draws_source_as_text(project):
    line = r'result = "<b>\N{BULLET}\\l &amp;" + "é}"'
    dot = formatted(project, "dot", line)
    svg = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True).stdout
    texts = [each.text.replace("\xa0", " ") for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]
    assert texts == ["main.py", f"1  {line}"]


@pytest.mark.parametrize(("kind", "flag"), [("dot", "--static"), ("py", "--forward"), ("py", "--data-only")])
def test_a_format_that_cannot_be_made_is_refused_before_the_run(project, kind, flag):
    project.write("open('ran', 'w').close()")
    assert flag in project.refusal("--format", kind, flag, "--at", "main.py:1", "main.py")
    assert not (project.directory / "ran").exists()


def test_past_the_memory_only_the_page_can_still_be_made(project):
    source = "result = 0\nfor i in range(60_000):\n    result += i\n"
    page = formatted(project, "html", source, "--var", "result", "--memory", "1")
    assert '"isThinned":true' in page
    assert "3 of 3 executed lines" in page
    for kind in ("dot", "py"):
        assert "--memory" in project.refusal("--format", kind, "--var", "result", "--memory", "1", "main.py")


@pytest.mark.parametrize("mode", ["--static", "--forward"])
def test_a_slice_without_a_graph_has_a_page(project, mode):
    page = formatted(project, "html", "a = 1\nb = a + 1\nc = 2\n", mode, "--at", f"main.py:{1 + (mode == '--static')}")
    assert re.findall(r'class="line( dim)?" id', page) == ["", ""]


def test_a_runnable_slice_keeps_its_own_formatting(project):
    source = '''
        #!/usr/bin/env python
        """Prices."""
        import math, os
        import json

        # How much.
        rate   =   ( 2 +   # two
                     1 )
        # Of no use.
        spare = json.dumps(rate)

        def scale(n):
        \tprint(n)
        \tif n > 100:
        \t\tspare = 1
        \telse:
        \t\tn *= rate
        \ttry:
        \t\tn = math.floor(n)
        \texcept ValueError:
        \t\tn = 0
        \tfinally:
        \t\tprint("done")
        \treturn n

        result = scale(4.5); other = 1
    '''
    assert formatted(project, "py", source) == textwrap.dedent("""\
        #!/usr/bin/env python
        import math, os

        # How much.
        rate   =   ( 2 +   # two
                     1 )

        def scale(n):
        \tif n > 100:
        \t\tpass
        \telse:
        \t\tn *= rate
        \ttry:
        \t\tn = math.floor(n)
        \texcept ValueError:
        \t\tpass
        \treturn n

        result = scale(4.5); other = 1
    """)


def test_a_runnable_slice_is_utf8_and_keeps_the_modules_that_it_imports(project):
    project.write("NAME = 'x'\n", "names.py")
    source = "# coding: latin-1\nimport names\nspare = 1\nresult = 'é' + names.NAME\n".encode("latin-1")
    assert formatted(project, "py", source) == "#\nimport names\nresult = 'é' + names.NAME\n"


NEEDS_MORE_THAN_ITS_SLICE = {
    "later_laps": """
        i, spare, rows = 0, 0, []
        while i < 5:
            rows.append(i * i)
            spare += 1
            i += 1
            if i == 4:
                break
        result = rows[0]
    """,
    "declarations": """
        spare = 0
        def outer():
            count = gone = 0
            def bump():
                nonlocal count
                global seen
                count = seen = 5
            bump()
            del gone
            return count
        def empty():
            return
            yield
        result = outer(), seen, list(empty())
    """,
    "deletions": """
        spare = 0
        class Box:
            size = 1
        box, table = Box(), {}
        box.size = table["key"] = 2
        del box.size, table["key"]
        result = box.size, "key" in table
    """,
    "operands_of_what_raised": """
        spare = 0
        count = 2
        result = []
        def fail():
            result.append(1)
            raise KeyError
        try:
            count += fail()
        except Exception:
            spare += 1
    """,
    "classes": """
        import abc
        spare = 0
        class Base(abc.ABC):
            @abc.abstractmethod
            def never(self): ...
        class Guard(Base):
            __slots__ = ("n",)
            def never(self):
                return 1
            def __enter__(self):
                self.n = 2
            def __exit__(self, *error):
                return True
        guard = Guard()
        with guard:
            result = guard.n
            while True:
                result += 1
                spare += 1
                1 / (5 - result)
    """,
    "clauses": """
        spare = 0
        result = []
        for word in ("1", "x", None, "4"):
            match word:
                case None:
                    continue
                case "4":
                    spare += 1
                case _:
                    try:
                        int(word)
                    except KeyError:
                        spare += 1
                    except ValueError:
                        spare += 1
                    else:
                        result.append(word)
        else:
            spare += 1
    """,
}


@pytest.mark.parametrize("name", NEEDS_MORE_THAN_ITS_SLICE)
def test_a_runnable_slice_has_what_its_statements_need(project, name):
    outcome = cut_and_run(project.write(NEEDS_MORE_THAN_ITS_SLICE[name]), project.directory)
    assert outcome.computed == outcome.expected
    assert "Error" not in outcome.expected
    assert "spare += 1" not in outcome.cut
    assert outcome.is_shorter


@pytest.mark.parametrize("case", sorted(CASES.glob("program_*.py"))[::3], ids=lambda path: path.stem)
def test_a_runnable_slice_of_a_case_computes_its_result(case, tmp_path):
    outcome = cut_and_run(case, tmp_path)
    assert outcome.computed == outcome.expected
    assert outcome.is_shorter
