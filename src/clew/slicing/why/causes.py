"""What chains and routes are made of: some executions of one line, in the making and as they are shown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from clew.bytecode.versions import Action
from clew.slicing.instructions import Extent
from clew.slicing.sites import CALLS, STORES, Operation, Sites
from clew.slicing.values import Holdings, Value
from clew.tracing import Node, Recording

_MOST_VALUES = 3

Line = tuple[str, int]
NOWHERE: Line = ("", 0)


@dataclass
class Cause:
    """Some executions of a line, and what they depended on."""

    path: str
    line: int
    source: str
    extents: list[Extent]
    """The parts of the line that mattered."""
    values: list[Value]
    """What the last of those executions gave, where that was noted."""
    is_control: bool
    """Whether it only decided that its effect ran, rather than giving it data."""
    times: int
    assumptions: list[str] = field(default_factory=list)
    causes: list["Cause"] = field(default_factory=list)
    more: int = 0
    """How many other causes there was no room for."""
    operands: list[Value] = field(default_factory=list)
    """What its test compared, or what its call was given if that has no value to show."""
    is_thinned: bool = False
    """Whether it may stand for more executions than `times`, as the run was too long to count them."""
    rare_among: int = 0
    """If it is on a rare path, how often the branch to that was decided."""
    has_raised: bool = False


@dataclass(eq=False)
class Visit:
    """A cause in the making."""

    line: Line
    effect: "Visit | None" = None
    nodes: list[Sequence[Node]] = field(default_factory=list)
    heads: dict[int, int] = field(default_factory=dict)
    """The latest node at each site that its effect depended on."""
    is_control: bool = True
    executions: dict[int, int] = field(default_factory=dict)
    """How often it met each site of its line. This is empty until it has been looked into."""
    assumptions: list[str] = field(default_factory=list)
    causes: dict[tuple[Line, bool], "Visit"] = field(default_factory=dict)
    distance: float = 0
    is_plain: bool = False
    """Whether it says too little to be shown, so that its causes take its place."""
    is_rare_lap: bool = False
    """Whether it is of the one lap that took a rare path, which is kept apart from the others."""

    @property
    def key(self) -> tuple[Line, bool]:
        return self.line, self.is_rare_lap

    @property
    def latest(self) -> int:
        return max(self.heads.values())

    def effects(self) -> Iterator["Visit"]:
        """Yield itself, its effect, the effect of that, and so on."""
        visit = self
        while visit.effect:
            yield visit
            visit = visit.effect


class Slice:
    """The sites behind some nodes, by line."""

    def __init__(self, recording: Recording, roots: Sequence[Node], shows_secrets: bool) -> None:
        tape = recording.tape("a why-chain")
        self.graph = tape.behind(roots)
        self._is_thinned = self.graph.is_thinned
        self.sites = Sites(recording, shows_secrets)
        self.holdings = Holdings(tape, recording.values(shows_secrets), self.sites)
        self.operations = {site: self.sites.operations(site) for site in sorted(self.graph.sites())}
        self.line_of = {site: (its[-1].path, its[-1].line) if its else NOWHERE for site, its in self.operations.items()}
        self.assumptions = {site: each.text for site, each in recording.assumptions.items()}
        self.on: dict[Line, list[int]] = defaultdict(list)
        for site, line in self.line_of.items():
            if site not in self.assumptions:
                self.on[line].append(site)

    def lines(self, site: int) -> set[Line]:
        return {(each.path, extent.line) for each in self.operations[site] for extent in each.extents}

    def is_call(self, site: int) -> bool:
        return any(each.action in CALLS or each.action is Action.IMPORT for each in self.operations[site][-1:])

    def size(self) -> int:
        return len({line for site in self.operations for line in self.lines(site)})

    def operations_of(self, sites: Iterable[int]) -> list[Operation]:
        return [each for site in sites for each in self.operations[site]]

    def cause(self, visit: Visit) -> Cause:
        path, line = visit.line
        operations = self.operations_of(visit.executions)
        extents = {extent for each in operations for extent in each.extents if (each.path, extent.line) == visit.line}
        times = visit.executions.get(max(visit.heads, key=visit.heads.__getitem__), 1) if visit.heads else 1
        source = self.sites.source(path, line)
        cause = Cause(path, line, source, sorted(extents), [], visit.is_control, times)
        cause.is_thinned = self._is_thinned and times > 1
        for node in self._shown(visit)[:_MOST_VALUES]:
            value = self.holdings.shown(node)
            cause.values += [value] if value else []
            cause.operands += self.holdings.operands(node) if value else self.holdings.arguments(node)
        return cause

    def _shown(self, visit: Visit) -> list[Node]:
        """Return the nodes of what is stored or else of the outermost expressions, from left to right."""
        heads = [(self.operations[site][-1], node) for site, node in visit.heads.items()]
        heads = [head for head in heads if head[0].action in STORES] or heads
        heads.sort(key=lambda head: (head[0].extents[0].start, -head[0].extents[0].end, -head[1]))
        nodes, covered = [], -1
        for operation, node in heads:
            if operation.extents[0].end > covered and self.holdings.shown(node):
                nodes.append(node)
                covered = operation.extents[0].end
        return nodes or [node for _, node in heads[:1]]
