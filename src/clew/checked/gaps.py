"""Say which lines `--checked-confirm` is to change, and remember what it has found of each.

What is known of a line holds for as long as its changes and its tests are the same. A test is the same if its own code
is, and so is the text of each measured line that it ran or checked.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from clew.checked.analysis import Analysis
from clew.checked.results import IMPORTING, Progress, Results, abridged, digest, numbers
from clew.checked.verdicts import JudgedFile
from clew.mutation.changes import Change
from clew.mutation.operators import Source
from clew.mutation.survivors import Target

_DEFINITION = re.compile(r"\s*(@|(async\s+)?def\s)")


def _worth_importing(changes: list[Change]) -> list[Change]:
    """Each of these needs a cold trial, so there is one for a line. To lose a definition would only crash."""
    return [each for each in changes if each.replacement not in ("pass", "None")][:1]


class Gaps:
    """`earlier` are the results of the last run."""

    def __init__(self, analysis: Analysis, earlier: Results) -> None:
        self._results = analysis.results
        self._lines = {file.path: ["", *file.text.split("\n")] for file in analysis.files}
        self._digest = cache(self._digest_of_test)
        self._targets: dict[str, Target] = {}
        for key, target in (each for file in analysis.files for each in self._targets_in(file)):
            while key in self._targets:  # of another line that looks just the same
                key = digest(key)
            self._targets[key] = target
        self._unreached = earlier.tried.get(self._results.suite())
        proven = set(earlier.survivors.get(self._results.suite(), ()))
        for key, target in self._targets.items():
            target.killed, target.escapes = earlier.tried.get(key, (0, False))
            target.survives = target.escapes and target.change._replace(function=None) in proven

    @property
    def targets(self) -> list[Target]:
        return list(self._targets.values())

    @property
    def is_settled(self) -> bool:
        return self._unreached is not None and all(each.is_settled for each in self.targets)

    def _digest_of_test(self, name: str) -> str:
        record = self._results.tests[name]
        texts = (
            [lines[each] for each in numbers(record.ran.get(path, 0) | record.checked.get(path, 0))]
            for path, lines in self._lines.items()
            if path in record.ran or path in record.checked
        )
        return digest([name, sorted(record.support), *texts])

    def _targets_in(self, file: JudgedFile) -> Iterator[tuple[str, Target]]:
        source, lines = Source(file.path, file.text), self._lines[file.path]
        for statement in file.checked:
            if statement in file.waived or (statement in file.rules.inert and not _DEFINITION.match(lines[statement])):
                continue
            ran, checked = ([file.tests[each] for each in tests(statement)] for tests in (file.run_by, file.checked_by))
            tests = digest(sorted(self._digest(each) for each in {*ran, *checked} - {IMPORTING}))
            at_import, in_tests = IMPORTING in ran, ran != [IMPORTING]
            is_global = not in_tests and not _DEFINITION.match(lines[statement])
            for line in numbers(file.spans[statement] & file.rules.own_lines.get(statement, file.spans[statement])):
                if changes := _worth_importing(source.mutations(line)) if is_global else source.mutations(line):
                    first = changes[0].function.first if changes[0].function else line
                    edits = [(each.start[1], each.replacement) for each in changes]
                    key = digest([file.path, lines[first], line - first, lines[line], edits, tests, at_import])
                    yield key, Target(source, changes, checked, ran, at_import, in_tests)

    def store(self, results: Results, has_untraced: bool | None) -> None:
        results.tried = {key: Progress(each.killed, each.escapes) for key, each in self._targets.items()}
        if unreached := self._unreached if has_untraced is None else Progress(0, not has_untraced):
            results.tried[self._results.suite()] = unreached
        survivors = [each.change._replace(function=None) for each in self.targets if each.survives]
        results.survivors = {self._results.suite(): survivors}

    def caveats(self, hindrance: str, flaky: Sequence[str]) -> Iterator[str]:
        left = [each for each in self.targets if not each.is_settled]
        for is_unchangeable, reason in ((False, hindrance), (True, "they are not loaded by an ordinary import")):
            if some := [each.change for each in left if each.is_unchangeable == is_unchangeable]:
                places = abridged([f"{each.path}:{each.line}" for each in some])
                yield f"{len(some)} of {len(self._targets)} lines are not confirmed ({places}), as {reason}"
        if flaky:
            yield f"flaky, and so left out of the trials: {abridged(flaky)}"
