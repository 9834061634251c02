"""Cut a script down, and compare a real run of what is left with a real run of the whole."""

import ast
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_SHOW = "import runpy, sys; print(repr(runpy.run_path(sys.argv[1], run_name='__main__')['result']))"


class Outcome(NamedTuple):
    whole: str
    cut: str
    expected: str
    computed: str

    @property
    def is_right(self):
        return self.computed == self.expected

    @property
    def is_shorter(self):
        return len(self.cut.splitlines()) < len(self.whole.splitlines())


def statement_count(text):
    """Docstrings and `pass` do not count."""
    nodes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt) and type(node) is not ast.Pass)
    return sum(not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)) for node in nodes)


def _last_line(*arguments, directory):
    environment = {**os.environ, "PYTHONHASHSEED": "0"}
    try:
        ended = subprocess.run(
            [sys.executable, *arguments], cwd=directory, env=environment, capture_output=True, text=True, timeout=30
        )
    except subprocess.TimeoutExpired:
        return "it did not end"
    return "".join((ended.stderr if ended.returncode else ended.stdout).splitlines()[-1:])


def cut_and_run(script: Path, directory: Path) -> Outcome:
    """The value is that of the global `result`."""
    cut = directory / f"cut_{script.name}"
    error = _last_line(
        "-m", "clew", "slice", "--var", "result", "--format", "py", "-o", cut, script, directory=directory
    )
    assert cut.exists(), error
    expected, computed = (_last_line("-c", _SHOW, each, directory=directory) for each in (script, cut))
    return Outcome(script.read_text("utf-8"), cut.read_text("utf-8"), expected, computed)
