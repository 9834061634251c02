"""Generated functions against the same functions compiled by CPython, and the cost of compiling deep trees.

python -m benchmarks.expr speed | depth | agreement [--programs N]
"""

import argparse
import random
import statistics
import sys
import textwrap
import time
from collections.abc import Callable
from functools import partial

from benchmarks.harness import cpu_seconds
from clew.expr import to_function
from tests.expr import depth, differential
from tests.expr.translation import parse

# Each is the body of `main(n)`.
PROGRAMS = {
    "arithmetic": """
        total = 0
        for i in range(n):
            total = (total + i * i - (i >> 1)) % 2 ** 20
        return total""",
    "while": """
        i = 0
        while i < n:
            i += 1
        return i""",
    "branches": """
        hits = 0
        for i in range(n):
            if i % 3 == 0 and not i % 5 == 0 or 10 < i < 500:
                hits += 1
            elif i is None or i in (1, 2, 3):
                continue
        return hits""",
    "recursion": """
        def fib(k):
            return k if k < 2 else fib(k - 1) + fib(k - 2)
        return fib(n.bit_length() + 4)""",
    "calls": """
        def f(a, b=1, *rest, c=2):
            return a
        for i in range(n // 4):
            f(i, c=i)
            f(*(i, i), **{"c": 1})
            abs(i)""",
    "closures": """
        for i in range(n // 2):
            (lambda k=1: i + k)()""",
    "collections": """
        table, items = {}, []
        for i in range(n // 2):
            items.append((i, -1))
            table[i & 63] = items[-2:]
            a, b = items[-1]
            a, b = b, a
        return len(table)""",
    "comprehensions": """
        return [x * 2 for x in range(n) if x & 1], {x: x for x in range(n // 2)}""",
    "short comprehensions": """
        row = (1, 2)
        for i in range(n // 4):
            [x for x in row]""",
    "generators": """
        def count():
            for i in range(n):
                yield i
        def relay():
            yield from count()
        return sum(x + 1 for x in relay())""",
    "any and all": """
        return any(x < 0 for x in range(n)), all(x >= 0 for x in range(n)), tuple(x for x in range(n))""",
    "strings": """
        text = ""
        for i in range(n // 4):
            text += f"{i:>4}-{i!r}"
        return text""",
    "exceptions": """
        table = {0: 1}
        for i in range(n // 2):
            try:
                table[i & 15 == 0]
            except KeyError as error:
                pass
            finally:
                table[0] = i""",
    "with": """
        view = memoryview(b"")
        for i in range(n // 4):
            with memoryview(view) as inner:
                pass""",
    "await": """
        async def leaf(k):
            return k
        async def root():
            for i in range(n // 2):
                await leaf(i)
        try:
            root().send(None)
        except StopIteration:
            pass""",
}


def ratio(ours: Callable[[], object], theirs: Callable[[], object]) -> float:
    """Return the median ratio of CPU times over many short runs side by side, so that both meet the same noise."""
    return statistics.median(cpu_seconds(ours, 2) / cpu_seconds(theirs, 2) for _ in range(40))


def speed() -> bool:
    ratios = []
    for name, body in PROGRAMS.items():
        source = "def main(n):" + textwrap.indent(textwrap.dedent(body), "    ")
        ours, theirs = (partial(main, 20_000) for main in (to_function(parse(source)), differential.define(source)))
        if ours() != theirs():
            raise SystemExit(f"{name}: the results differ")
        ratios.append(ratio(ours, theirs))
        print(f"{name:22}{ratios[-1]:6.2f}")
    print(f"{'geometric mean':22}{statistics.geometric_mean(ratios):6.2f}\n{'worst':22}{max(ratios):6.2f}")
    return max(ratios) <= 1.1


def deep() -> bool:
    right = True
    for name in depth.NESTINGS:
        tree = depth.nested(name, 10_000)
        start = time.process_time()
        function = to_function(tree)
        print(f"{name:22}{time.process_time() - start:6.2f} s")
        right &= function() == 7
    return right


def agreement(programs: int) -> bool:
    sys.unraisablehook = lambda details: None  # Generators that are abandoned, and then misbehave when closed.
    failures = 0
    for compare in differential.COMPARISONS:
        results = ((seed, *compare(random.Random(seed))) for seed in range(programs))
        wrong = [f"seed {seed}:\n{source}" for seed, source, ours, theirs in results if ours != theirs]
        print(f"{compare.__name__:32}{programs - len(wrong)} of {programs} agree", *wrong[:3], sep="\n")
        failures += len(wrong)
    return not failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "depth", "agreement"])
    parser.add_argument("--programs", type=int, default=2000, help="how many of each kind to compare")
    options = parser.parse_args()
    passed = {"speed": speed, "depth": deep, "agreement": partial(agreement, options.programs)}[options.what]()
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
