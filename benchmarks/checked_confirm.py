"""Does `--checked-confirm` flag the lines of mutmut's survivors, and at what cost beside it and pytest-gremlins?

python -m benchmarks.checked_confirm [PACKAGE...]

A line is flagged if a survivor starts on it, or its statement is unchecked or missing. Each survivor that clew reports
is then written to disk, and the whole suite is run on it.
"""

import ast
import json
import os
import re
import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path

from benchmarks.bugs.packages import FLAGS, Checkout
from benchmarks.harness import Process, install, measure

SUITES = {"parse": "1.20.2", "cachetools": "5.5.1", "itsdangerous": "2.2.0"}
_SURVIVED, _NO_TESTS = 0, 33
Line = tuple[str, int]


class Suite(Checkout):
    def __init__(self, package: str, directory: str) -> None:
        super().__init__(package, SUITES[package], SUITES[package], Path(directory))
        self.tests, self.source = "tests", os.path.commonpath(self.old)
        self.unwanted = [f"--deselect={test}" for test, error in self.outcomes(self.tests).items() if error]

    def python(self, *arguments: str, path: list[str], **variables: str) -> Process:
        variables |= {"PYTHONPATH": os.pathsep.join(path), "PYTHONDONTWRITEBYTECODE": "", "PYTHONHASHSEED": "0"}
        variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        return measure([sys.executable, *arguments], cwd=self.root, env=os.environ | variables)

    def pytest(self, *flags: str, path: tuple[str, ...] = (), **variables: str) -> Process:
        arguments = "-m", "pytest", self.tests, *FLAGS, *self.unwanted, *flags
        return self.python(*arguments, path=[*self.path, *path], **variables)


def _functions(text: str) -> dict[str, ast.FunctionDef]:
    """Return those of a module and of its classes, by the names that mutmut gives them."""
    tree, kinds = ast.parse(text), ast.FunctionDef | ast.AsyncFunctionDef
    scopes = {"x_": tree} | {f"xǁ{each.name}ǁ": each for each in tree.body if isinstance(each, ast.ClassDef)}
    return {
        each.name if "__mutmut_" in each.name else prefix + each.name: each
        for prefix, scope in scopes.items()
        for each in scope.body
        if isinstance(each, kinds)
    }


def mutmut(suite: Suite) -> tuple[float, int, set[Line]]:
    """Return its CPU time, how many mutants it made, and the first line that each survivor changes."""
    arguments = "".join(f"\n  {each}" for each in ("-oaddopts=", "-ofilterwarnings=", *suite.unwanted))
    settings = f"source_paths={suite.source}\npytest_add_cli_args_test_selection={suite.tests}"
    (suite.root / "setup.cfg").write_text(f"[mutmut]\n{settings}\npytest_add_cli_args={arguments}\n")
    run = suite.python("-m", "mutmut", "run", "--max-children=1", path=[str(install("mutmut")), *suite.path[2:]])
    count, lines = 0, set()
    for path, source in suite.old.items():
        text = (suite.root / "mutants" / path).read_text()
        originals, mutants, rows = _functions(source), _functions(text), text.split("\n")
        for key, status in json.loads((suite.root / "mutants" / f"{path}.meta").read_text())[
            "exit_code_by_key"
        ].items():
            assert status is not None, run.output[-2000:]
            count += 1
            if status in (_SURVIVED, _NO_TESTS):
                name = (mutant := key.rpartition(".")[2]).partition("__mutmut_")[0]
                old, new = (
                    "\n".join(rows[mutants[each].lineno - 1 : mutants[each].end_lineno]).replace(each, "").split("\n")
                    for each in (f"{name}__mutmut_orig", mutant)
                )
                first = next(each[1] for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal")
                lines.add((path, originals[name].lineno + first))
    return run.cpu_seconds, count, lines


def gremlins(suite: Suite) -> tuple[float, int]:
    """Return its CPU time, and how many mutants it made. It gives `--no-cov` to each run, which needs pytest-cov."""
    flags = ("-p", "pytest_gremlins.plugin", "--gremlins", f"--gremlin-targets={suite.source}")
    run = suite.pytest(*flags, path=(str(install("pytest-gremlins")),), PYTEST_PLUGINS="pytest_cov.plugin")
    counts = {kind: int(count) for kind, count in re.findall(r"^(\w+): (\d+) gremlins", run.output, re.MULTILINE)}
    print("pytest-gremlins:", counts)
    assert counts["Zapped"] > counts.get("Error", 0), run.output[-2000:]
    return run.cpu_seconds, sum(counts.values())


def clew(suite: Suite) -> tuple[float, dict]:
    flags = (f"--checked={suite.source}", "--checked-confirm", "--checked-report=json")
    run = suite.pytest("-p", "clew", *flags)
    print(*(line for line in run.output.splitlines() if line.startswith("Ran ")))
    report = json.loads((suite.root / "checked.json").read_text())
    assert not any("not confirmed" in each for each in report["caveats"]), report["caveats"]
    return run.cpu_seconds, report["files"]


def flagged(suite: Suite, files: dict) -> set[Line]:
    lines = set()
    for path, file in files.items():
        starts = sorted([*file["checked"], *file["unchecked"], *file["missing"], suite.old[path].count("\n") + 2])
        for start in (*file["unchecked"], *file["missing"]):
            lines |= {(path, each) for each in range(start, starts[starts.index(start) + 1])}
        lines |= {(path, each["line"]) for each in file["survivors"]}
    return lines


def refuted(suite: Suite, files: dict) -> list[str]:
    """Return the survivors with which the suite fails, once they are on disk."""
    expected, wrong = suite.outcomes(suite.tests, *suite.unwanted), []
    for path, file in files.items():
        rows = suite.old[path].encode().splitlines(keepends=True)
        for each in file["survivors"]:
            (first, start), (last, end) = each["start"], each["end"]
            middle = rows[first - 1][:start] + each["replacement"].encode() + rows[last - 1][end:]
            suite.write(suite.old | {path: b"".join([*rows[: first - 1], middle, *rows[last:]]).decode()})
            if suite.outcomes(suite.tests, *suite.unwanted) != expected:
                wrong.append(f"{path}: {each}")
    return wrong


def main() -> int:
    rows, wrong = [], []
    for package in sys.argv[1:] or SUITES:
        with tempfile.TemporaryDirectory() as directory:
            suite, *copies = (Suite(package, os.path.join(os.path.realpath(directory), each)) for each in "abc")
            (ours, files), (theirs, mutants, lines), others = clew(suite), mutmut(copies[0]), gremlins(copies[1])
            wrong += (its := refuted(suite, files))
            found, survivors = len(lines & flagged(suite, files)), sum(len(x["survivors"]) for x in files.values())
        counts = f"{mutants} | {len(lines)} | {found / len(lines):.0%} | {survivors} | {len(its)}"
        times = f"{theirs:.0f} s | {ours:.1f} s | {ours / theirs:.2f} | {others[0]:.0f} s for {others[1]}"
        rows.append(f"| {package} | {counts} | {times} |")
    print(
        "| Suite | Mutants | Lines with a survivor | Flagged | Survivors | Wrong | mutmut | clew | Ratio | gremlins |"
    )
    print("|:--" + "|--:" * 9 + "|", *rows, *wrong, sep="\n")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
