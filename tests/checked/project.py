"""A project in a temporary directory, on which pytest and clew run as a user would run them."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

PRICES = """\
def price(count):
    audit = count * 100
    if count > 10:
        return 0
    return count * 2
"""
TEST_PRICES = """\
import prices

def test_price():
    assert prices.price(2) == 4

def test_runs():
    prices.price(3)
"""
_OURS = ("PYTEST_", "PYTHONDONTWRITEBYTECODE")
_PATIENCE = [] if hasattr(os, "fork") else ["--confirm-budget=3600"]  # each trial starts pytest
VERDICTS = {"checked": [1, 3, 5], "unchecked": [2], "missing": [4]}


class Project:
    def __init__(self, root, files=None):
        self.root = Path(root)
        self.write({"prices.py": PRICES, "test_prices.py": TEST_PRICES} if files is None else files)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    def python(self, *arguments, **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
        # Other plugins are slow to load, so a test asks for those that it needs.
        environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "120"}
        environment |= {name: str(value) for name, value in variables.items()}
        return subprocess.run(
            [sys.executable, *arguments], cwd=self.root, env=environment, capture_output=True, encoding="utf-8"
        )

    def pytest(self, *arguments, **variables):
        ours = ["-p", "clew", "-p", "no:cacheprovider", *_PATIENCE]
        return self.python("-m", "pytest", "-q", *ours, *arguments, **variables)

    def measure(self, *arguments, status=0, **variables):
        """Run pytest, and return the JSON report."""
        run = self.pytest(*arguments, "--checked-report=json", **variables)
        assert run.returncode == status, run.stdout + run.stderr
        return self.report()

    def report(self):
        return json.loads((self.root / "checked.json").read_text())
