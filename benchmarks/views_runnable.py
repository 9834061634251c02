"""How often `clew slice --format py` gives a shorter program that computes the same `result`.

python -m benchmarks.views_runnable [DIRECTORY]
"""

import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.runnable import cut_and_run, statement_count

_CASES = Path(__file__).resolve().parent.parent / "tests" / "cases" / "slices"
_TARGET = 0.95


def _runs_here(script: Path) -> bool:
    needs = re.match(r"py3(\d+)_", script.name)
    return not needs or int(needs[1]) <= sys.version_info.minor


def main() -> int:
    scripts = list(filter(_runs_here, sorted(Path(sys.argv[1] if sys.argv[1:] else _CASES).resolve().glob("*.py"))))
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda script: cut_and_run(script, Path(directory)), scripts))
    for script, each in zip(scripts, outcomes, strict=True):
        if not each.is_right:
            print(f"{script.name}: {each.computed}, not {each.expected}")
        elif not each.is_shorter:
            print(f"{script.name}: no shorter")
    good = sum(each.is_right and each.is_shorter for each in outcomes)
    before, after = ([statement_count(getattr(each, text)) for each in outcomes] for text in ("whole", "cut"))
    print(f"same result: {sum(each.is_right for each in outcomes)} of {len(outcomes)}; and fewer lines: {good}")
    print(f"fewer statements, docstrings aside: {sum(map(int.__lt__, after, before))}")
    print(f"statements kept: {sum(after)} of {sum(before)}")
    return good < _TARGET * len(outcomes)


if __name__ == "__main__":
    sys.exit(main())
