import os
import re
import subprocess
import sys

import pytest

from tests.systems import needs

SHOP = """
    RATE = 3
    LIMIT = 10
    def price(count, label):
        cost = count * RATE
        if cost > LIMIT:
            cost = cost - 1
        copy = cost
        return copy
    unused = price(1, "a")
    total = price(2 + len("abc"), "b") + 100
    if total < 0:
        total = 0
"""


def why(project, text, *arguments, status=0, **options):
    project.write(text)
    ended = project.clew("why", "-o", "why.txt", *arguments, "main.py", **options)
    assert ended.returncode == status, ended.stderr
    return (project.directory / "why.txt").read_text("utf-8")


def test_a_chain_has_places_roles_and_values_and_no_plain_copies(project):
    assert why(project, SHOP, "--var", "total").splitlines() == [
        'main.py:10           total = price(2 + len("abc"), "b") + 100  → total = 114',
        "main.py:6   data     └ cost = cost - 1  → cost = 14",
        "main.py:5   control    ├ if cost > LIMIT:  → True, as cost = 15, LIMIT = 10",
        "main.py:2   data       │ └ LIMIT = 10",
        "main.py:4   data       └ cost = count * RATE  → cost = 15",
        'main.py:10  data         ├ total = price(2 + len("abc"), "b") + 100  → 2 + len("abc") = 5',
        "                         │               ^^^^^^^^^^^^^^",
        "main.py:1   data         └ RATE = 3",
        "",
        "The slice has 9 lines.",
    ]


def test_steps_shortens_the_chain_and_says_so(project):
    *rows, _, ending = why(project, SHOP, "--var", "total", "--steps", "2").splitlines()
    assert len(rows) == 2
    assert rows[1].endswith("(2 more causes)")
    assert "--steps" in ending


@pytest.mark.parametrize(
    ("line", "path", "ending"),
    [
        (1, [10, 8, 7, 6, 4, 1], "reaches the value through data."),
        (2, [10, 8, 7, 6, 5, 2], "reaches the value through control."),
        (9, [], "does not reach the value: it ran, but had no part in it."),
        (12, [], "does not reach the value: it never ran."),
    ],
)
def test_line_shows_the_way_or_says_that_there_is_none(project, line, path, ending):
    *rows, last = why(project, SHOP, "--var", "total", "--line", f"main.py:{line}").splitlines()
    assert [int(number) for number in re.findall(r"(?m)^main.py:(\d+)", "\n".join(rows))] == path
    assert last == f"main.py:{line} {ending}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--line", "main.py:99"], "main.py has no line 99"),
        (["--line", "other.py:1"], "no traced code ran from other.py"),
        (["--line", "main.py:1:RATE"], "expected FILE:LINE"),
        (["--steps", "0"], "from 1 to"),
    ],
)
def test_refusals(project, arguments, cause):
    project.write(SHOP)
    ended = project.clew("why", *arguments, "main.py")
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 2
    assert cause in line


def test_the_default_is_the_uncaught_exception_and_the_status_is_the_programs(project):
    shown = why(project, "stock = 4\nleft = stock - 4\nprint(10 / left)\n", status=1)
    assert re.findall(r"(?m)^main.py:(\d+)", shown) == ["3", "2", "1"]
    assert "left = 0" in shown


def test_a_run_that_outgrows_its_disk_goes_on_and_says_what_to_do(project):
    project.write("import random\nfor i in range(200_000):\n    total = random.random()\nprint('done')\n")
    ended = project.clew("why", "--max-size", "1", "--var", "total", "main.py")
    assert (ended.returncode, ended.stdout) == (2, "done\n")
    assert "reached its limit of 1 MB, which --max-size sets" in ended.stderr


@pytest.mark.parametrize("colour", ["", "1"])
def test_source_and_values_stay_text(project, colour):
    source = 'text = "[bold red]:smile:\x1b[2J" + "\\x07\u202e"  # [/x]\n'
    shown = why(project, source, "--var", "text", env={"FORCE_COLOR": colour, "TERM": "xterm"})
    text = re.sub(r"\x1b\[[\d;]*m", "", shown)
    assert (text != shown) == bool(colour)
    assert text.splitlines()[0] == (
        'main.py:1  text = "[bold red]:smile:\u241b[2J" + "\\x07\ufffd"  # [/x]'
        "  → text = '[bold red]:smile:\\x1b[2J\\x07\\u202e'"
    )


def test_values_are_noted_without_running_the_programs_code(project):
    source = """
        class Loud(int):
            def __repr__(self):
                raise SystemExit("repr ran")
            __str__ = __repr__
        loud = Loud(3)
        long = "x" * 1000
        result = [loud, long, 10 ** 5000]
    """
    assert f"→ result = [3, '{'x' * 40}'…, <int of 16,610 bits>]" in why(project, source, "--var", "result")


@pytest.mark.parametrize("on_terminal", [True, False])
@needs("openpty", "select on pipes")
def test_long_work_shows_progress_on_a_terminal_alone(on_terminal):
    """The work lasts until the spinner has been seen, or for ten times as long as that should take."""
    script = (
        "import select, sys; from clew.report import progress; progress._PATIENCE = 0.02\n"
        f"with progress.working('a [task]'): select.select([0], [], [], {60 if on_terminal else 0.2})"
    )
    reader, writer = os.openpty() if on_terminal else os.pipe()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": writer}
    with subprocess.Popen([sys.executable, "-c", script], env={**os.environ, "TERM": "xterm"}, **streams) as child:
        os.close(writer)
        shown = b""
        while b"clew: a [task]" not in shown and (more := os.read(reader, 4096)):
            shown += more
        assert child.communicate()[0] == b""
    os.close(reader)
    assert b"clew: a [task]" in shown if on_terminal else shown == b""


def test_a_line_is_not_cleared_while_something_is_assumed(project):
    project.write("# clew: untraced\nkept = []\ndef keep(n):\n    return kept.append(n)\n", "store.py")
    project.write("import store\nnothing = store.keep(4)\nspare = 1\nresult = len(store.kept)\n")
    doubted, cleared = (project.clew("why", "--var", "result", "--line", f"main.py:{n}", "main.py") for n in (2, 3))
    assert doubted.stdout.startswith("No way was found from main.py:2 to the value, but something could not be")
    assert "store.keep has no model" in doubted.stdout
    assert "does not reach" in cleared.stdout
