"""Answer for a line that the run did not watch, from what a recording has of its executions."""

import ast
import builtins
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from clew.errors import ClewError
from clew.slicing.executions import Execution, Executions, Use
from clew.slicing.sites import Sites
from clew.slicing.values import Holdings
from clew.tracing import Node, Recording, Watchpoint
from clew.tracing.recording import Dependences
from clew.tracing.recording.values import CODE, Hidden, Sketch


class Unwatched:
    """`refusal` says why there is no such execution, given how many there were and what the condition raised."""

    def __init__(
        self, recording: Recording, file: str, watchpoint: Watchpoint, refusal: Callable[[int, str], ClewError]
    ) -> None:
        self._recording, self._file, self._watchpoint, self._refusal = recording, file, watchpoint, refusal
        self._hits, self._error = 0, ""
        self._tape, self._values = recording.tape(file), recording.values(shows_secrets=True)
        self._executions = Executions(recording, watchpoint.is_in, watchpoint.line)
        self._operations = (sites := Sites(recording)).operations
        self._holdings = Holdings(self._tape, self._values, sites)
        self._sites: dict[str, set[int]] = {}

    def _uses(self, execution: Execution, name: str) -> list[Use]:
        if name not in self._sites:
            self._sites[name] = self._executions.sites_naming(name)
        return self._executions.uses(execution, name, self._sites[name])

    def _value(self, use: Use) -> tuple[object] | None:
        return (
            self._holdings.of(use.node if use.edges is None else use.edges[0])
            if use.edges is None or len(use.edges) == 1
            else None
        )

    def _unrecorded(self, what: str) -> ClewError:
        _, line, name, hit, _, when = self._watchpoint
        options = (
            f"--at {self._file}:{line}"
            + f":{name}" * bool(name)
            + f" --hit {hit}" * bool(hit)
            + f" --when {when!r}" * bool(when)
        )
        return ClewError(f"the recording does not have {what}; run the program again, with {options}")

    def _meeting(self, executions: Iterable[Execution], when: str) -> Iterator[Execution]:
        """The condition is the user's own code, and is given nothing but numbers and strings."""
        tree = ast.parse(when.strip(), mode="eval")
        code, names = (
            compile(tree, "--when", "eval"),
            {each.id for each in ast.walk(tree) if isinstance(each, ast.Name)},
        )
        for execution in executions:
            known = {}
            for name in names:
                if uses := self._uses(execution, name):
                    (value,) = self._value(uses[0]) or (Sketch(""),)
                    if isinstance(value, Sketch | Hidden) and not (value is CODE and name in vars(builtins)):
                        raise self._unrecorded(
                            f"the value of {name!r}, as it keeps only numbers and short strings whole"
                        )
                    known[name] = vars(builtins)[name] if isinstance(value, Sketch) else value
            try:
                if eval(code, known):
                    yield execution
            except NameError as error:
                if not self._sites.get(error.name or ""):
                    raise self._unrecorded(f"the value of {error.name!r}, which the line does not use") from None
            except Exception as error:
                self._error = type(error).__name__

    def _execution(self) -> Execution:
        _, line, name, hit, _, when = self._watchpoint

        def counted(executions: Iterable[Execution]) -> Iterator[Execution]:
            for self._hits, execution in enumerate(executions, 1):
                if not (name and not hit and not self._uses(execution, name)):
                    yield execution

        found = counted(self._executions.earliest_first() if hit else self._executions.latest_first())
        found = islice(found, hit - 1, hit) if hit else found
        execution = next(self._meeting(found, when) if when else found, None)
        ran = (lines for path, lines in self._recording.executed.items() if self._watchpoint.is_in(path))
        if not self._hits and not name and any(line in lines for lines in ran):
            raise self._unrecorded("the executions of a line that computes nothing")
        if not execution or (name and not self._uses(execution, name)):
            raise self._refusal(self._hits, self._error)
        return execution

    def _contents(self, use: Use, what: str) -> Node:
        """Return what had written all that an object held. That is known only where the object was sketched."""
        contents = self._holdings.contents(use.node) if use.edges is None else None
        (value,) = self._value(use) or (Sketch(""),)
        if contents is None and isinstance(value, Sketch) and not value.is_immutable:
            raise self._unrecorded(f"what {what} held at that moment")
        return contents or 0

    def roots(self) -> tuple[Recording, list[Node]]:
        """The recording may gain nodes."""
        execution, name = self._execution(), self._watchpoint.name
        if not name:
            handed = self._holdings.handed_on(execution)
            contents = [self._contents(Use(node, None), self._called(node)) for node in handed]
            return self._recording, [*execution, *filter(None, contents)]
        roots, added, places = [], list[Dependences](), self._recording.places.copy()
        for use in self._uses(execution, name):
            roots += [
                self._contents(use, repr(name)),
                use.node if use.edges is None else self._tape.node_count + len(added),
            ]
            if use.edges is not None:  # the load gets a site and a node of its own, as in a watched line
                (site, control, _), own = self._tape.at(use.node), self._tape.site_count + len(added)
                places.add(own, *self._executions.loads_of(name, site))
                added.append(Dependences(own, control, use.edges))
        return (self._recording._replace(graph=self._tape.extended(added), places=places), [*filter(None, roots)])

    def _called(self, node: Node) -> str:
        operations = self._operations(self._tape.at(node).site)
        return repr(operations[-1].name) if operations and operations[-1].name else "an object on that line"

    def affected(self) -> set[int]:
        _, _, name, hit, _, when = self._watchpoint
        execution = self._execution()
        sites = self._executions.sites_naming(name) if name else self._executions.sites
        if hit or when:
            return self._tape.affected((), [node for node in execution if self._tape.at(node).site in sites])
        return self._tape.affected(sites)
