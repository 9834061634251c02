"""What clew costs before it has done anything, in whole-process CPU time.

python -m benchmarks.start [--repeat N]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure

_PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider", "test_one.py")
_PAIRS = {
    "clew slice on a one-line script": (("one.py",), ("-m", "clew", "slice", "--var", "x", "one.py")),
    "pytest, with clew loaded and not asked for": (_PYTEST, (*_PYTEST, "-p", "clew")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeat", type=int, default=25)
    repeat = parser.parse_args().repeat
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "one.py").write_text("x = 1\n")
        Path(directory, "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
        for label, pair in _PAIRS.items():
            runs = [
                [measure([sys.executable, *words], cwd=directory, env=environment) for words in pair]
                for _ in range(repeat)
            ]
            if failed := [run for both in runs for run in both if run.status]:
                raise SystemExit(failed[0].output)
            without, with_clew = (1000 * min(run.cpu_seconds for run in each) for each in zip(*runs, strict=True))
            print(f"{label}: {with_clew:.0f} ms against {without:.0f}, so {with_clew - without:.0f} ms more")


if __name__ == "__main__":
    main()
