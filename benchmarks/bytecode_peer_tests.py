"""How many of PyPI `bytecode`'s own tests pass with `clew.bytecode` in its place?

python -m benchmarks.bytecode_peer_tests
"""

import importlib
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from types import ModuleType

import pytest

import clew.bytecode
from benchmarks.bytecode_speed import PEER
from benchmarks.harness import unpack_sdist


def _alias() -> None:
    sys.modules["bytecode"] = clew.bytecode
    for name in ("bytecode", "cfg", "concrete", "flags", "instr"):
        sys.modules[f"bytecode.{name}"] = importlib.import_module(f"clew.bytecode.{name}")
    # The tests take their own version checks from this private module.
    versions = sys.modules["bytecode.utils"] = ModuleType("bytecode.utils")
    vars(versions).update({f"PY3{minor}": sys.version_info >= (3, minor) for minor in range(12, 17)})


class _Outcomes:
    """A pytest plugin that notes each test's outcome. A test fails if any of its subtests does."""

    def __init__(self) -> None:
        self.outcomes: dict[str, str] = {}
        self.reasons: dict[str, str] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.reasons.setdefault(report.nodeid, report.longrepr.reprcrash.message.partition("\n")[0])
        if report.when == "call" or not report.passed:
            self.outcomes[report.nodeid] = "failed" if report.nodeid in self.reasons else report.outcome


def main() -> int:
    _alias()
    plugin = _Outcomes()
    with tempfile.TemporaryDirectory() as directory:
        root = unpack_sdist(PEER, Path(directory))
        shutil.rmtree(root / "src")
        (root / "pytest.ini").touch()
        quiet = ["-p", "no:terminal", "-p", "no:cacheprovider"]
        pytest.main([*quiet, "-c", str(root / "pytest.ini"), *map(str, sorted(root.glob("tests/test_*.py")))], [plugin])
    for test, reason in plugin.reasons.items():
        print(f"{test.removeprefix('tests/')}: {reason[:150]}")
    tally = Counter(plugin.outcomes.values())
    print(
        f"{sys.version.split()[0]}: of {tally.total()} tests, {tally['passed']} pass, "
        f"{tally['skipped']} skip themselves and {tally['failed']} fail"
    )
    return tally["passed"] < 155


if __name__ == "__main__":
    sys.exit(main())
