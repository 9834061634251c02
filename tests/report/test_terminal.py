"""Output in a code page, which is what a pipe has on Windows."""

from clew.report.terminal import legible
from tests.checked.project import Project

NARROW = {"PYTHONIOENCODING": "cp1252"}
FILES = {
    "цены.py": "def price(count):\n    rate = len('→')\n    return count * rate\n",
    "test_prices.py": "import цены\ndef test():\n    assert цены.price(2) == 4\n",
}


def test_only_the_drawing_is_redrawn():
    assert legible("a.py:2  data  │ └ to = 'é→'  → 1", "cp1252") == r"a.py:2  data  | ` to = 'é\u2192'  -> 1"
    assert legible("a.py:2  data  │ └ to = 'é→'  → 1", "utf-8") == "a.py:2  data  │ └ to = 'é→'  → 1"


def test_a_chain_and_a_table_keep_their_lines_under_pytest(tmp_path):
    lines = Project(tmp_path, FILES).pytest("--why", "--checked", **NARROW).stdout.splitlines()
    assert any(line.endswith(r"+ rate = len('\u2192')  -> rate = 1") for line in lines), "\n".join(lines)
    assert any(line.startswith(r"\u0446\u0435\u043d\u044b.py ") for line in lines)


def test_a_program_prints_in_the_code_page(project):
    project.write("name = 'José'\nprint('spare')\nprint('to', name, flush=True)\n")
    assert project.lines("--printed", "to José", env=NARROW, errors="replace") == [1, 3]
