"""All that `clew why` says: a chain or a route, and the sentences around it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from clew.errors import ClewError
from clew.report.brevity import brief
from clew.report.slice.sliced import short_path
from clew.report.terminal import harmless
from clew.report.why.chain import Row, as_coloured, as_json, as_plain, chain_rows, route_rows
from clew.slicing.criteria import Focus, Line
from clew.slicing.sites import Sites
from clew.slicing.why import STEPS, Cause, explain, route
from clew.tracing.recording.values import CODE

__all__ = ["Answer", "chain_answer", "route_answer"]


class Answer(NamedTuple):
    home: str
    remarks: Sequence[str]
    rows: Sequence[Row] = ()
    causes: Sequence[Cause] = ()
    more: int = 0

    def as_text(self, has_colour: bool) -> str:
        chain = as_coloured(self.rows) if has_colour else as_plain(self.rows)
        return chain + "\n" * bool(self.rows) + "".join(f"{harmless(each)}\n" for each in self.remarks)

    def as_json(self) -> str:
        return as_json(self.causes, self.more, self.remarks, self.home)


def chain_answer(focus: Focus, steps: int | None, shows_secrets: bool) -> Answer:
    chain, home = explain(focus.recording, focus.roots, steps or STEPS, shows_secrets), focus.recording.origin.home
    reasons = [f"{short_path(path, home)}:{line} {how}." for path, line, how in focus.reasons]
    if not (rows := chain_rows(chain, home)):
        return Answer(home, reasons or ["No traced line had a part in it."])
    hint = "; --steps N shows more of it" * bool(chain.more or any(cause.more for cause in chain.breadth_first()))
    size = f"The slice has {chain.lines:,} line{'s' * (chain.lines != 1)}{hint}."
    shown = {repr(each.value) for cause in chain.causes for each in cause.values}
    values = focus.recording.values(shows_secrets)
    finals = [(name, values.at(node)) for name, node in focus.finals]
    ends = [
        f"At the end, {name} = {brief(*final)}"
        for name, final in finals
        if final and repr(*final) not in (*shown, repr(CODE))
    ]
    return Answer(home, [*reasons, *ends, size], rows, chain.causes, chain.more)


def route_answer(focus: Focus, wanted: Line, shows_secrets: bool) -> Answer:
    recording, home = focus.recording, focus.recording.origin.home
    wanted = wanted.within(recording)
    path, line = wanted.path_among(recording.executed), wanted.watchpoint.line
    if causes := route(recording, focus.roots, wanted.watchpoint.is_in, line, shows_secrets):
        rows, way = route_rows(causes, home), "control" if any(cause.is_control for cause in causes) else "data"
        for effect, cause in pairwise(causes):
            effect.causes.append(cause)
        return Answer(home, [f"{wanted} reaches the value through {way}."], rows, causes[:1])
    if line > len(recording.texts.get(path, b"").splitlines()) > 0:
        raise ClewError(f"{wanted.file} has no line {line}")
    if line not in recording.executed[path]:
        return Answer(home, [f"{wanted} does not reach the value: it never ran."])
    sliced, sites = recording.slice(focus.roots), Sites(recording)

    def is_on_the_line(site: int) -> bool:
        return any(wanted.watchpoint.is_in(each.path) and each.line == line for each in sites.operations(site))

    assumed = (each for site, each in recording.assumptions.items() if site in sliced or is_on_the_line(each.made_at))
    if doubts := sorted({each.text for each in assumed}):
        heading = f"No way was found from {wanted} to the value, but something could not be followed:"
        return Answer(home, [heading, *(f"  {each}" for each in doubts)])
    return Answer(home, [f"{wanted} does not reach the value: it ran, but had no part in it."])
