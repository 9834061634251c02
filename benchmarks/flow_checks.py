"""The checks of `clew.flow` that are too long for the tests.

python -m benchmarks.flow_checks [corpus | runs | random | slices | unbound]... [--every N]
"""

import argparse
import ast
import contextlib
import importlib.util
import io
import os
import re
import subprocess
import sys
import time
import types
import unittest
from pathlib import Path

from benchmarks.harness import install
from benchmarks.scopes import valid_sources
from clew.flow import analyze, static_slice
from tests.flow import generated, pruning, stateful, tangled
from tests.flow.execution import Recording
from tests.flow.programs import cases, labelled, sections
from tests.scopes.against_symtable import differences

CPYTHON_TESTS = ["test_grammar", "test_with", "test_except_star", "test_patma", "test_coroutines"]


def corpus(every: int) -> bool:
    """Put every question to every file of the standard library, and slice it forward from its first line."""
    files = nodes = disagreeing = 0
    slowest = (0.0, "")
    for path, source in valid_sources(every):
        analysis = analyze(tree := ast.parse(source))
        for graph in analysis.graphs.values():
            assert graph.stmt_prev.keys() == graph.stmt_next.keys()
            assert graph.dominators.keys() == graph.post_dominators.keys() == graph.control_dependence.keys()
            for node in graph.index.values():
                # Whatever a node leaves live without writing it was live before.
                kept = analysis.live_out(node) - analysis.writes(node) - analysis.deletes(node)
                assert kept <= analysis.live_in(node), (path, node)
                nodes += 1
        assert all(isinstance(use, ast.Name) for use in analysis.possibly_unbound + analysis.uses(tree))
        if line := getattr(analysis.graphs[tree].entry.ast_node, "lineno", None):
            start = time.process_time()
            assert line in static_slice(tree, line=line, forward=True).lines, path
            slowest = max(slowest, (time.process_time() - start, path.name))
        files += 1
        disagreeing += bool(differences(source))
    print(f"corpus: {files} files and {nodes} nodes analysed; {disagreeing} files disagree with symtable")
    print(f"corpus: the slowest slice took {slowest[0]:.1f} s ({slowest[1]})")
    return not disagreeing


def runs(every: int) -> bool:
    """Run the cases and CPython's own tests with probes."""
    recordings = {"cases": []}
    for source in (cases("slices") | cases("anf")).values():
        recordings["cases"].append(recording := Recording(source))
        with contextlib.redirect_stdout(io.StringIO()):
            module = sys.modules["__main__"] = types.ModuleType("__main__")
            recording.run(vars(module))
    for name in CPYTHON_TESTS:
        if not (spec := importlib.util.find_spec("test") and importlib.util.find_spec(f"test.{name}")):
            print(f"runs: this interpreter has no {name}")
            continue
        recording = Recording(Path(spec.origin).read_text(encoding="utf-8"), spec.origin)
        module = sys.modules[spec.name] = types.ModuleType(spec.name)
        recording.run(vars(module))
        result = unittest.TextTestRunner(io.StringIO()).run(unittest.defaultTestLoader.loadTestsFromModule(module))
        recordings[f"{name} ({result.testsRun} tests, {len(result.failures + result.errors)} upset by probes)"] = [
            recording
        ]
    missing = []
    for name, group in recordings.items():
        found = [step for recording in group for step in recording.missing()]
        print(f"runs: {name}: {sum(len(one.steps) for one in group)} distinct steps, {len(found)} not edges", *found)
        missing += found
    return not missing


def random(every: int) -> bool:
    """Run random functions, and compare their steps with the edges and their reads with the def-use chains."""
    seeds = range(0, 2000, every)
    taken = edges = wrong = 0
    for seed in seeds:
        real, claimed = generated.edges(seed, patience=20_000)
        wrong += bool(real - claimed)
        taken, edges = taken + len(real), edges + len(claimed)
        real, claimed = generated.chains(seed)
        wrong += bool(real - claimed)
    print(f"random: {len(seeds)} seeds, {wrong} with a step or a chain missing; {taken} of {edges} edges were taken")
    return not wrong


def slices(every: int) -> bool:
    """Count the labelled lines of the cases that static slices hold, and run other slices on their own."""
    wanted = held = unwanted = left_out = 0
    for source in cases("slices").values():
        lines = set(static_slice(ast.parse(source), variable="result").lines)
        inside, outside = labelled(source, "in"), labelled(source, "out")
        wanted, held = wanted + len(inside), held + len(inside & lines)
        unwanted, left_out = unwanted + len(outside), left_out + len(outside - lines)
    print(f"slices: {held} of {wanted} `# in` lines held; {left_out} of {unwanted} `# out` lines left out")
    programs = [*sections("tricky.txt").values(), *map(tangled.program, range(0, 300, every))]
    sys.unraisablehook = lambda event: None  # A generator that is left unfinished may raise as it is collected.
    outcomes = list(map(pruning.disagreements, programs))
    histories = list(map(stateful.calls, range(9)))
    outcomes += [pruning.after_earlier_calls(stateful.library(seed), histories) for seed in range(0, 300, every)]
    wrong = [complaint for _, complaints in outcomes for complaint in complaints]
    print(
        f"slices: {sum(count for count, _ in outcomes)} slices of {len(outcomes)} programs run, {len(wrong)} wrong",
        *wrong,
    )
    return held == wanted and not wrong


def unbound(every: int) -> bool:
    """Compare `possibly_unbound` with pyflakes and pylint, and print what only they report."""
    environment = {**os.environ, "PYTHONPATH": str(install("pyflakes", "pylint"))}
    sources = {str(path): source for path, source in valid_sources(every) if "test" not in path.parts}
    ours = {
        (path, use.lineno, use.id)
        for path, text in sources.items()
        for use in analyze(ast.parse(text)).possibly_unbound
    }
    checks = "undefined-variable,used-before-assignment,possibly-used-before-assignment,undefined-loop-variable"
    peers = {
        "pyflakes": ([], r"(?:undefined name|local variable(?=.* referenced before))"),
        "pylint": (["--disable=all", f"--enable={checks}", "--persistent=n"], r"[EW]06\d+: [^']*"),
    }
    for name, (options, message) in peers.items():
        command = [sys.executable, "-m", name, *options, *sources]
        output = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
        found = re.findall(rf"^(.+?):(\d+):\d+: {message} ?'(\w+)'(?! in __all__)", output, flags=re.MULTILINE)
        theirs = {(os.path.abspath(path), int(line), variable) for path, line, variable in found}
        for path, line, variable in sorted(theirs - ours):
            print(f"  only {name}: {path}:{line}: {variable}")
        print(f"unbound: in {len(sources)} files {name} reports {len(theirs)}, and clew {len(theirs & ours)} of those")
    print(f"unbound: clew reports {len(ours)} uses of {len({(path, name) for path, _, name in ours})} names")
    return True


def main() -> int:
    checks = {check.__name__: check for check in (corpus, runs, random, slices, unbound)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file or seed")
    options = parser.parse_args()
    return [checks[name](options.every) for name in options.checks].count(False)


if __name__ == "__main__":
    sys.exit(main())
