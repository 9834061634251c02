"""CPython's own tests, run as they are and after conversion. Needs an interpreter that ships the `test` package.

python -m benchmarks.anf_cpython [--seed N] [MODULE...]
"""

import argparse
import ast
import importlib.util
import io
import multiprocessing
import sys
import tempfile
import unittest
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout

from clew.anf import transform
from tests.anf.running import random_config

MODULES = [
    *("test_grammar", "test_patma", "test_generators", "test_coroutines", "test_scope", "test_with"),
    *("test_contextlib", "test_except_star", "test_fstring", "test_dataclasses"),
]


def outcomes(name: str, converted: bool, seed: int | None) -> dict[str, str]:
    """Run one module's tests, and return how each ended: "ok", "skipped" or a traceback."""
    spec = importlib.util.find_spec(f"test.{name}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    tree = ast.parse(spec.loader.get_source(spec.name))
    if converted:
        tree = transform(tree, None if seed is None else random_config(seed))
    noise = io.StringIO()
    with tempfile.TemporaryDirectory() as directory, chdir(directory), redirect_stdout(noise), redirect_stderr(noise):
        exec(compile(tree, spec.origin, "exec", dont_inherit=True), vars(module))
        result = _Result()
        unittest.defaultTestLoader.loadTestsFromModule(module).run(result)
    ends = result.started | {getattr(test, "test_case", test).id(): "skipped" for test, _ in result.skipped}
    return ends | {getattr(test, "test_case", test).id(): text for test, text in result.errors + result.failures}


class _Result(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.started: dict[str, str] = {}

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.started[test.id()] = "ok"


def _kind(end: str | None) -> str | None:
    return end if end in ("ok", "skipped", None) else "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=MODULES, metavar="MODULE")
    parser.add_argument("--seed", type=int, help="use a random configuration")
    options = parser.parse_args()
    differences = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in options.modules:
            before, after = (pool.submit(outcomes, name, each, options.seed).result() for each in (False, True))
            changed = [test for test in before | after if _kind(before.get(test)) != _kind(after.get(test))]
            print(f"{name}: {len(before) - len(changed)} of {len(before)} tests end as before")
            differences += len(changed)
            for test in changed:
                print(f"    {test}:", str(after.get(test)).strip().rpartition("\n")[2][:150])
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main())
