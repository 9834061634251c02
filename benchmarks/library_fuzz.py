"""Change one constant of real code. If an output changes while the same lines run, its line must be in the slice.

python -m benchmarks.library_fuzz packages [--changes N]    constants of five packages, traced with --source
python -m benchmarks.library_fuzz programs                  every constant of the programs in tests/cases/libraries
"""

import argparse
import ast
import os
import pickle
import random
import re
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

from benchmarks.libraries import LABELLED, WORKLOADS, packages, sliced

_LONG_TABLE = 10
_ADDRESS = re.compile(r"0x[0-9a-f]{6,}")


class Change(NamedTuple):
    path: str
    line: int
    column: int


class Run(NamedTuple):
    outputs: dict[str, str]
    path: int
    """A hash of all the lines that ran, in order."""
    lines: set[tuple[str, int]]


def constants(tree: ast.AST, path: str) -> Iterator[tuple[Change, ast.Constant]]:
    """Leave out docstrings, and the rows of a package's long tables, which would crowd out all the rest."""
    nodes = list(ast.walk(tree))
    idle = {id(each.value) for each in nodes if isinstance(each, ast.Expr)}
    tables = (each for each in nodes if isinstance(each, ast.Assign) and each.end_lineno - each.lineno > _LONG_TABLE)
    idle |= {id(each) for table in tables for each in ast.walk(table)}
    for node in nodes:
        if isinstance(node, ast.Constant) and type(node.value) in (int, float, str, bytes) and id(node) not in idle:
            yield Change(path, node.lineno, node.col_offset), node


def compiled(path: str, change: Change | None) -> CodeType:
    tree = ast.parse(Path(path).read_bytes())
    for place, node in constants(tree, path):
        if place == change:
            node.value += {str: "q", bytes: b"q"}.get(type(node.value), 1)
    return compile(tree, path, "exec", dont_inherit=True)


def _run_here(program: Path, change: Change | None) -> Run:
    get_code, path, lines = SourceFileLoader.get_code, 0, set()
    changed = change and compiled(change.path, change)
    SourceFileLoader.get_code = lambda self, name: (
        changed if change and self.path == change.path else get_code(self, name)
    )

    def trace(frame: FrameType, event: str, argument: object) -> object:
        nonlocal path
        if (filename := frame.f_code.co_filename).startswith("<frozen importlib") or filename == __file__:
            return None
        path = hash((path, frame.f_lineno))
        lines.add((filename, frame.f_lineno))
        return trace

    code, main = compiled(str(program), change), type(sys)("__main__")
    sys.modules["__main__"], main.__file__ = main, str(program)
    sys.settrace(trace)
    exec(code, vars(main))
    sys.settrace(None)
    outputs = {name: _ADDRESS.sub("", repr(value)) for name, value in vars(main).items() if name.startswith("result")}
    return Run(outputs, path, set() if change else lines)


def run(program: Path, change: Change | None) -> Run | None:
    """Run a program in a child, in an empty folder. Return None if it fails."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as answer:
        if not (child := os.fork()):
            try:
                signal.alarm(30)
                os.chdir(folder)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                os.write(answer.fileno(), pickle.dumps(tuple(_run_here(program, change))))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        answer.seek(0)
        return Run(*pickle.loads(data)) if (data := answer.read()) else None


def fuzz(program: Path, package: str | None, most: int, counts: Counter[str]) -> None:
    plain = run(program, None)
    assert plain, f"{program} fails"
    root = str(packages() / package) if package else str(program)
    files = sorted({path for path, _ in plain.lines if path.startswith(root)})
    found = (change for path in files for change, _ in constants(ast.parse(Path(path).read_bytes()), path))
    changes = [change for change in found if change[:2] in plain.lines]
    slices = {name: sliced(program, name, *(["--source", package] if package else [])) for name in plain.outputs}
    for change in random.Random(0).sample(changes, min(most, len(changes))):
        other = run(program, change)
        is_comparable = other and other.path == plain.path
        differing = [name for name in plain.outputs if is_comparable and other.outputs[name] != plain.outputs[name]]
        counts.update(["changes", *["changed an output on the same path"] * bool(differing)])
        for name in differing:
            lines, assumptions = slices[name]
            if change.line not in lines.get(change.path, ()):
                counts["missed with an assumption" if assumptions else "missed"] += 1
                print(f"{program.stem} {name} misses {change.path}:{change.line}:{change.column}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("packages", "programs"))
    parser.add_argument("--changes", type=int, default=200, help="the most for each program")
    options = parser.parse_args()
    sys.path.insert(0, str(packages()))
    counts: Counter[str] = Counter({"missed": 0})
    for program in sorted(WORKLOADS.glob("fuzz_*.py") if options.what == "packages" else LABELLED.glob("*.py")):
        fuzz(
            program, program.stem.removeprefix("fuzz_") if options.what == "packages" else None, options.changes, counts
        )
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    sys.exit(bool(counts["missed"]))


if __name__ == "__main__":
    main()
