"""Instrument every code object of the standard library, and verify the bytecode and the summaries.

python -m benchmarks.instrument [--every N] [--observers]
"""

import argparse
import sys
import time
import warnings
from pathlib import Path
from types import CodeType

from benchmarks.harness import standard_library
from tests.tracing.recorded import EVERY_OBSERVER, check


def compiled(path: Path) -> CodeType | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--observers", action="store_true", help="also instrument as `clew why` and pytest do")
    options = parser.parse_args()
    count = failures = 0
    for path in list(standard_library())[:: options.every]:
        if code := compiled(path):
            try:
                count += sum(check(code, each) for each in EVERY_OBSERVER[: None if options.observers else 1])
            except Exception as error:
                failures += 1
                print(f"{path}: {type(error).__name__}: {error}")
    version = sys.version.split()[0]
    print(f"{version}: {count} code objects verified, {failures} files failed, {time.process_time():.0f} s of CPU")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
