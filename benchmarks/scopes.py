"""Name resolution over the standard library: agreement with `symtable`, and cost beside `ast.parse`.

python -m benchmarks.scopes [--every N]
"""

import argparse
import ast
import gc
import symtable
import sys
import tokenize
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import cpu_seconds, standard_library
from clew.scopes import resolve
from tests.scopes.against_symtable import differences


def valid_sources(every: int) -> Iterator[tuple[Path, str]]:
    """Yield every Nth file of the standard library with its text, unless it is invalid on purpose."""
    warnings.simplefilter("ignore")
    for path in list(standard_library())[::every]:
        try:
            with tokenize.open(path) as file:
                source = file.read()
            symtable.symtable(source, str(path), "exec")
        except (SyntaxError, ValueError):
            continue
        yield path, source


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    files = failures = 0
    parsing = resolving = 0.0
    for path, source in valid_sources(parser.parse_args().every):
        files += 1
        if found := differences(source):
            failures += 1
            print(path, *found[:6], sep="\n    ")
        gc.collect()
        parsing += cpu_seconds(partial(ast.parse, source), repeat=1)
        resolving += cpu_seconds(partial(resolve, ast.parse(source)), repeat=1)
    print(f"{files - failures} of {files} files agree with symtable; resolution costs {resolving / parsing:.2f} parses")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
