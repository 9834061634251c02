"""What `pytest --why` adds to a failure: the lines that go with failing, and the chain of causes."""

import ast
import os
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import decode_source
from typing import NamedTuple

from clew.checked.results import IMPORTING, Lines, Results, numbers, stored_path
from clew.checked.rules import Rules
from clew.errors import ClewError
from clew.report.terminal import harmless
from clew.report.why.chain import as_plain, chain_rows
from clew.slicing.masking import masked
from clew.slicing.why import explain
from clew.slicing.why.suspects import Line, Spectrum
from clew.tracing import Recording

_WIDEST_SOURCE = 100


class Failure(NamedTuple):
    """What is known of a failure where the test ran."""

    test: str
    lines: Sequence[Line]
    """The measured lines of its slice."""
    nearest: Sequence[Line]
    chain: str


def _listed(lines: Lines) -> list[Line]:
    return [(path, line) for path, bits in lines.items() for line in numbers(bits)]


def failure_of(test: str, recording: Recording, lines: Lines, home: str, shows_secrets: bool) -> Failure:
    try:
        chain = explain(recording, [recording.ending.node], shows_secrets=shows_secrets)
    except ClewError:
        advice = "Run the failures alone, with --last-failed, or raise `memory` in [tool.clew]."
        return Failure(
            test, _listed(lines), [], f"There is no chain, as the run has outgrown the memory for it. {advice}"
        )
    text = as_plain(chain_rows(chain, home)).rstrip("\n") or "It failed outside the traced code."
    nearest = [(stored_path(each.path, home), each.line) for each in chain.breadth_first()]
    return Failure(test, _listed(lines), nearest, text)


class Explanations:
    """The ranking has to wait for all the tests."""

    def __init__(self, failures: Sequence[Failure], results: Results, home: str, shows_secrets: bool) -> None:
        passing = [each.checked for name, each in results.tests.items() if each.passed and name != IMPORTING]
        self._counts = f"{len(failures)} failing and {len(passing)} passing slices"
        self._results = results
        self._sources = cache(lambda path: _worthwhile_lines(os.path.join(home, path), shows_secrets))
        self._spectrum = Spectrum(
            [each.lines for each in failures],
            lambda line: sum(each.get(line[0], 0) >> line[1] & 1 for each in passing),
        )

    def text(self, failure: Failure, most_suspects: int | None) -> str:
        return "\n".join([*self._ranking(failure, most_suspects), failure.chain])

    def _ranking(self, failure: Failure, most: int | None) -> Iterator[str]:
        lines = [(path, line) for path, line in failure.lines if line in self._sources(path)]
        if suspects := self._spectrum.suspects(lines, failure.nearest)[:most]:
            record = self._results.tests.get(failure.test)
            ran = set(_listed(record.ran if record else {}))
            count = len(ran.intersection(failure.lines))
            yield f"The failure depends on {count} of the {len(ran)} lines that it ran outside the tests."
            yield f"Suspects, from {self._counts}:"
            width = max(len(f"{path}:{line}") for (path, line), _, _ in suspects)
            for (path, line), failing, passing in suspects:
                source = self._sources(path)[line][:_WIDEST_SOURCE]
                yield harmless(f"  {f'{path}:{line}':{width}}  {failing:3} failing {passing:4} passing  {source}")
            yield ""


def _worthwhile_lines(path: str, shows_secrets: bool) -> dict[int, str]:
    """Return the lines of a file that are more than declarations. A `def` with defaults is."""
    try:
        with open(path, "rb") as file:
            text = decode_source(file.read())
        rules = Rules(ast.parse(text))
    except (OSError, SyntaxError, ValueError):  # a test has changed or removed it
        return {}
    inert = {line for first in rules.inert for line in numbers(rules.own_lines.get(first, 1 << first))}
    lines = enumerate((text if shows_secrets else masked(text)).split("\n"), 1)
    return {number: line.strip() for number, line in lines if number not in inert or "=" in line}
