"""What `pytest --why` says of a failure: the suspects with their evidence, and the chain of causes."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from clew.checked.failures import Finding, Findings
from clew.checked.results import stored_path
from clew.errors import ClewError
from clew.mutation.changes import Text
from clew.report.terminal import harmless
from clew.report.why.chain import as_plain, chain_rows
from clew.slicing.masking import masked
from clew.slicing.why import explain
from clew.slicing.why.suspects import Line, Suspect
from clew.tracing import Recording

if TYPE_CHECKING:
    from clew.mutation.fixes import Fix

_WIDEST_SOURCE = 100


def chain_of(recording: Recording, home: str, shows_secrets: bool) -> tuple[str, list[Line]]:
    """Return the chain as text, and its lines with the nearest first."""
    try:
        chain = explain(recording, [recording.ending.node], shows_secrets=shows_secrets)
    except ClewError as error:
        return f"There is no chain: {error}. Run the failures alone, with --last-failed.", []
    text = as_plain(chain_rows(chain, home)).rstrip("\n") or "It failed outside the traced code."
    return text, [(stored_path(each.path, home), each.line) for each in chain.breadth_first()]


def _tests(count: int, kind: str) -> str:
    return f"{count} {kind} test{'s' * (count != 1)}"


def _evidence(fix: "Fix") -> str:
    if fix.execution:
        return f"The test passes if this branch goes the other way at execution {fix.execution} of {fix.executions}."
    mended = f" It also mends {_tests(len(fix.mended), 'other failing')}." * bool(fix.mended)
    if fix.broken:
        return f"With this change the test passes, but at least {_tests(fix.broken, 'passing')} would fail.{mended}"
    others = "does the one other that depends" if fix.kept == 1 else f"do the {fix.kept} others that depend"
    return f"With this change the test passes{f', and so {others} on the line' * bool(fix.kept)}.{mended}"


def _rows(findings: Findings, finding: Finding, suspect: Suspect, width: int) -> Iterator[str]:
    (path, line), (failing, passing) = suspect.line, suspect.reached
    yield f"  {f'{path}:{line}':{width}}  {failing:3} failing {passing:4} passing  {suspect.source[:_WIDEST_SOURCE]}"
    if fix := finding.fixes.get(suspect.line):
        text = findings.text(path)
        diff = [] if fix.execution else Text(text if findings.shows_secrets else masked(text)).diff(fix.change)
        yield from (f"      {each}" for each in (*diff, _evidence(fix)))


def _ranking(findings: Findings, finding: Finding, most: int | None) -> Iterator[str]:
    by_function: dict[tuple[str, str], list[Suspect]] = {}
    for each in (suspects := finding.suspects[:most]):
        by_function.setdefault((each.line[0], each.function), []).append(each)
    count = len(finding.ran.intersection(finding.failure.distances))
    yield f"The failure depends on {count} of the {len(finding.ran)} lines that it ran outside the tests."
    yield f"Suspects, from {len(findings.all)} failing and {_tests(len(findings.passing), 'passing')}:"
    width = max(len(f"{each.line[0]}:{each.line[1]}") for each in suspects)
    for (path, function), its in by_function.items():
        yield f"in {function or path}"
        yield from (row for each in its for row in _rows(findings, finding, each, width))
    if finding.remark:
        yield finding.remark
    yield ""


def as_text(findings: Findings, finding: Finding, most_suspects: int | None) -> str:
    ranking = _ranking(findings, finding, most_suspects) if finding.suspects else ()
    return "\n".join([*map(harmless, ranking), finding.failure.chain])


def as_json(findings: Findings) -> str:
    def suspect(each: Suspect, fix: "Fix | None") -> dict[str, object]:
        found = {"path": each.line[0], "line": each.line[1], "function": each.function, "distance": each.distance}
        if fix:
            start, end, replacement = fix.change[1:4]
            what = {"execution": fix.execution} if fix.execution else {"replacement": replacement}
            found["change"] = {"start": start, "end": end, **what, "mends": fix.mended, "breaks": fix.broken}
        return {**found, **each.reached._asdict()}

    failures = {
        finding.failure.test: {
            "suspects": [suspect(each, finding.fixes.get(each.line)) for each in finding.suspects],
            "chain": [{"path": path, "line": line} for path, line in finding.failure.chain_lines],
            "remark": finding.remark,
        }
        for finding in reversed(findings.all)  # of a test that fails twice, the first failure stands
    }
    in_order = {each.failure.test: failures[each.failure.test] for each in findings.all}
    return json.dumps({"version": 1, "failures": in_order}) + "\n"
