"""How small static slices are in the standard library, and how their cost grows.

python -m benchmarks.static_slices [sizes | growth]... [--modules NAME... | --held-out | --every N]
"""

import argparse
import ast
import random
import statistics
import sysconfig
import time
import tokenize
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness import cpu_seconds, standard_library
from clew.errors import ClewError
from clew.flow import static_slice

MODULES = """argparse ast bdb calendar cgi cmd configparser csv datetime difflib doctest fileinput fractions ftplib
gettext heapq ipaddress locale numbers optparse pathlib pickle pkgutil poplib pprint queue random selectors shutil
statistics tabnanny tarfile telnetlib tempfile textwrap threading trace traceback turtle zipimport"""
HELD_OUT = """_markupbase _osx_support _strptime asyncore base64 bz2 copy dis filecmp mimetypes modulefinder ntpath
operator runpy subprocess sunau symtable types typing warnings"""
"""Drawn at random from the other top-level modules of 300 lines or more."""


def shares(path: Path, most: int) -> list[float]:
    """Return the share of the file's statements in the slice of each of some `return`s, taken at random."""
    with tokenize.open(path) as file:
        tree = ast.parse(file.read())
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and not is_docstring(node)]
    starts = {node.lineno for node in statements}
    found = []
    returns = sorted(node.lineno for node in statements if isinstance(node, ast.Return) and node.value)
    for line in sorted(random.Random(path.name).sample(returns, min(most, len(returns)))):
        try:
            found.append(len(starts.intersection(static_slice(tree, line=line, path=path).lines)) / len(starts))
        except ClewError as error:
            if "no code that can run" not in str(error):
                print(f"{path}:{line}: {error}")
                found.append(1.0)
    return found


def is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def sizes(options: argparse.Namespace) -> None:
    paths = [Path(sysconfig.get_path("stdlib"), f"{name}.py") for name in options.modules]
    if options.every:
        files = [path for path in standard_library() if not {"test", "tests", "idle_test", "encodings"} & {*path.parts}]
        paths = [path for path in files if path.read_bytes().count(b"\n") >= 300][:: options.every]
    pooled, medians = [], []
    for path in paths:
        start = time.process_time()
        if found := shares(path, options.returns):
            pooled += found
            medians.append(statistics.median(found))
            seconds = time.process_time() - start
            print(f"{path.parent.name + '/' + path.name:40} {medians[-1]:4.0%} of {len(found):2} in {seconds:4.1f} s")
    quartiles = ", ".join(f"{share:.0%}" for share in statistics.quantiles(pooled))
    print(f"quartiles of {len(pooled)} slices: {quartiles}")
    print(f"at most 40% of their files: {sum(share <= 0.4 for share in pooled)}")
    print(f"median of the medians of {len(medians)} files: {statistics.median(medians):.0%}")


# What comes first, and a piece with its number of statements. Each program ends by assigning `result`.
SHAPES: dict[str, tuple[str, int, Callable[[int], str]]] = {
    "a chain of variables": ("v0 = 0", 1, lambda n: f"v{n + 1} = result = v{n} + 1"),
    "conditional updates of one": ("result = 0", 2, lambda n: f"if result < {n}: result += {n}"),
    "lists added to one list": ("xs = []", 2, lambda n: f"xs.append([{n}])\nresult = xs[-1][0]"),
    "a chain of functions": (
        "def f0(x): return x",
        4,
        lambda n: f"def f{n + 1}(x):\n x.append({n})\n return f{n}(x)\nresult = f{n + 1}([])",
    ),
    "calls of one function": (
        "def add(box, n):\n box.append(n)\n return box\nv0 = []",
        2,
        lambda n: f"v{n + 1} = add([], len(v{n}))\nresult = v{n + 1}",
    ),
    "instances of one class": (
        "class C:\n def __init__(s, p): s.p = p\n def get(s): return s.p\nresult = C(None)",
        2,
        lambda n: f"c{n} = C(result)\nresult = c{n}.get() or c{n}",
    ),
    "functions that change one global": (
        "result = 0",
        4,
        lambda n: f"def f{n}():\n global result\n result += {n}\nf{n}()",
    ),
    "library calls in `try`": (
        "import os\nresult = []",
        4,
        lambda n: f"try:\n v{n} = os.open([result], {n})\n result = v{n}\nexcept OSError as error: print(error)",
    ),
}


def growth(options: argparse.Namespace) -> None:
    for name, (start, size, piece) in SHAPES.items():
        trees = [ast.parse("\n".join([start, *map(piece, range(count // size))])) for count in (1_000, 10_000)]
        small, large = (cpu_seconds(partial(static_slice, tree, variable="result"), repeat=2) for tree in trees)
        print(f"{name:35} 10,000 statements take {large:5.2f} s, {large / small:4.1f} times as long as 1,000")


def main() -> None:
    checks = {check.__name__: check for check in (sizes, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--modules", nargs="+", default=MODULES.split())
    parser.add_argument("--held-out", dest="modules", action="store_const", const=HELD_OUT.split())
    parser.add_argument("--every", type=int, metavar="N", help="take instead every Nth file of 300 lines or more")
    parser.add_argument("--returns", type=int, default=10, metavar="N", help="how many to take from each file")
    options = parser.parse_args()
    for name in options.checks:
        checks[name](options)


if __name__ == "__main__":
    main()
