"""False alarms: replace an unchecked statement by `pass`, and see whether an oracle notices after all.

python -m benchmarks.checked_alarms [--sample N] [--seed N] [PROJECT...]

A compound statement goes with its body. Only the tests that ran the statement and passed are run again. If any of them
fails on an assertion, it is a false alarm; if they fail only by another exception, or hang, it is a crash. A test
that reads the source as text may fail because the text has gone. So an alarm is tried again with the statement left in
place and never run, and is put down to the text if no oracle fails then.
"""

import argparse
import ast
import json
import random
import re
import resource
import subprocess
import tempfile
from collections import Counter

from benchmarks.checked_projects import PROJECTS, Checkout
from benchmarks.harness import measure
from clew.checked.results import IMPORTING, Results
from clew.checked.rules import Rules

_ORACLE = re.compile(r"assert |AssertionError|Failed: |\d{3} |EXAMPLE LOCATION")
_PROJECTS = ["click", "tabulate", "cachetools", "toolz", "schema"]
_NEVER = ast.parse("len(())", mode="eval").body
_CPU_SECONDS, _BYTES = 30, 2 << 30


def _without(source: str, line: int, keeps_text: bool) -> tuple[str, int]:
    """Return the source less the statement that starts on a line, and that statement's lines as bits."""
    tree = ast.parse(source)
    for parent in ast.walk(tree):
        for name in ("body", "orelse", "finalbody", "handlers", "cases"):
            clauses = getattr(parent, name, None)
            for index, node in enumerate(clauses if isinstance(clauses, list) else ()):
                if getattr(node, "pattern", node).lineno == line:
                    last = max(getattr(each, "end_lineno", 0) for each in ast.walk(node))
                    if isinstance(node, ast.ExceptHandler | ast.match_case):
                        node.body = [ast.If(_NEVER, node.body, []) if keeps_text else ast.Pass()]
                    else:
                        clauses[index] = ast.If(_NEVER, [node], []) if keeps_text else ast.Pass()
                    return ast.unparse(tree), (2 << last) - (1 << line)
    raise LookupError(f"no statement starts on line {line}")


def _limit(tests: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS + tests // 4,) * 2)
    resource.setrlimit(resource.RLIMIT_AS, (_BYTES, _BYTES))


def _verdict(checkout: Checkout, results: Results, path: str, line: int, keeps_text: bool = False) -> tuple[str, str]:
    file = checkout.root / path
    original = file.read_text(encoding="utf-8")
    changed, lines = _without(original, line, keeps_text)
    covering = [name for name, record in results.tests.items() if record.ran.get(path, 0) & lines]
    candidates = results.tests if IMPORTING in covering else covering
    tests = [name for name in candidates if name != IMPORTING and results.tests[name].passed]
    if not tests:
        return "unnoticed", ""
    flags = [each for each in checkout.project.tests if each.startswith("-")]
    command = checkout.command("--junitxml=junit.xml", "--tb=line", *flags, tests=tuple(tests))
    file.write_text(changed, encoding="utf-8")
    try:
        quiet = {"stdin": subprocess.DEVNULL, "preexec_fn": lambda: _limit(len(tests))}
        process = measure([command[0], "-B", *command[1:]], **quiet, **checkout.options)
    finally:
        file.write_text(original, encoding="utf-8")
    if not (checkout.root / "junit.xml").exists():
        return "crash", f"status {process.status}"
    failures = {test: text for test, (end, text) in checkout.outcomes().items() if end in ("failure", "error")}
    if process.status and not failures:
        raise RuntimeError(process.output)
    for test, text in failures.items():
        if _ORACLE.match(text):
            return "oracle", f"{test}: {text.splitlines()[0][:100]}"
    return ("crash", next(iter(failures.values()))[:60].replace("\n", " ")) if failures else ("unnoticed", "")


def _pool(checkout: Checkout, path: str, verdicts: dict[str, list[int]], checked: bool) -> list[int]:
    """Return the unchecked statements, or else the checked ones that are not mere declarations."""
    if not checked:
        return verdicts["unchecked"]
    inert = Rules(ast.parse((checkout.root / path).read_bytes())).inert
    return [line for line in verdicts["checked"] if line not in inert]


def removals(checkout: Checkout, most: int, seed: int = 0, checked: bool = False) -> tuple[int, Counter[str]]:
    """Try a sample of the last run's statements. Return how many there are in all, and what came of the sample."""
    files = json.loads((checkout.root / "checked.json").read_text())["files"]
    results = Results.load(str(checkout.root / ".checked"))
    pool = [(path, line) for path, file in files.items() for line in _pool(checkout, path, file, checked)]
    counts: Counter[str] = Counter()
    for path, line in sorted(random.Random(seed).sample(pool, min(most, len(pool)))):
        verdict, detail = _verdict(checkout, results, path, line)
        if verdict == "oracle" and _verdict(checkout, results, path, line, keeps_text=True)[0] == "unnoticed":
            verdict = "text"
        counts[verdict] += 1
        print(f"{path}:{line}: {verdict} {detail}", flush=True)
    return len(pool), counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="*", default=_PROJECTS, help=f"of {', '.join(PROJECTS)}")
    parser.add_argument("--sample", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--checked", action="store_true", help="sample checked statements instead, for contrast")
    options = parser.parse_args()
    rows = []
    for name in options.projects:
        with tempfile.TemporaryDirectory() as directory:
            checkout = Checkout(name, directory)
            measure(checkout.command(*checkout.checked, "--checked-report=json"), **checkout.options)
            pool, counts = removals(checkout, options.sample, options.seed, options.checked)
        rows.append([name, pool, counts.total(), *map(counts.__getitem__, ("unnoticed", "crash", "text", "oracle"))])
    print(
        "\n| Project | Statements | Sampled | Unnoticed | Crashes | Text | An oracle fails |\n|:--" + "|--:" * 6 + "|"
    )
    print(*(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
