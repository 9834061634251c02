"""Instrument every code object of the standard library, and verify what comes out.

python -m benchmarks.instrument [--every N]
"""

import argparse
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

from benchmarks.harness import standard_library
from clew.bytecode import verify
from clew.tracing.instrumenter import Instrumented, Options, instrument


def compiled(path: Path) -> CodeType | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return None


def codes(instrumented: Instrumented) -> Iterator[CodeType]:
    yield instrumented[0]
    for inner in instrumented[2].values():
        yield from codes(inner)


def check(code: CodeType, options: Options) -> int:
    """Return how many code objects were instrumented and verified."""
    made = list(codes(instrument(code, options)))
    for each in made:
        verify(each)
    return len(made)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--values", action="store_true", help="instrument as `clew why` does")
    options = parser.parse_args()
    count = failures = 0
    for path in list(standard_library())[:: options.every]:
        if code := compiled(path):
            try:
                count += check(code, Options(values=options.values))
            except Exception as error:
                failures += 1
                print(f"{path}: {type(error).__name__}: {error}")
    version = sys.version.split()[0]
    print(f"{version}: {count} code objects verified, {failures} files failed, {time.process_time():.0f} s of CPU")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
