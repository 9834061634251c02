"""What the engine runs in place of a code object's instructions.

A summary is an array of 32-bit words. The first is the place of the failure table, and segments follow. A probe names
a segment by its place. A segment is three words (whether it has run, the place of its tail, the operand that its probe
hands over) and then operations, which read and write *registers*. A register holds a node of the dependence graph.

`list` below is a count and then that many registers.

    END
    ENTER region                        take control from the region
    NODE site result list               make a node
    BRANCH site result list list        make a node, and give it control of the regions in the second list
    CATCH result list                   the same, for the exception that has just arrived
    CONSTANT operand object             supply an operand that needs no probe
    GLOBAL result name
    NAME result name handed or_global   look in operand 1 if `handed`, and otherwise in the frame's namespace
    NAMESPACE                           find the namespace of a module or class body
    ADOPT keywords                      operand 0 is the *args, or the **kwargs
    BUILD keys shape list               operand 0 is a new list, tuple or dict with these items
    DEFINED register, CLASS register    operand 0 is a function that has defaults or is a special method, or a new class
    MIGHT register where name           what is there also depends on the register: 0 is all that operand 0 holds,
                                        1 its attribute, 2 a global, 3 a name of the frame's namespace, 4 and 5 all that
                                        a global or the attribute holds. A cell stands for its object, except in 6
    HIT soft, WATCH register deep, SEED result, CAPTURE register, CHECK register

Any other operation is a *step*, which begins an instruction that may run other code, and ends its segment. It is
`operation | flags << 8, site, result, list` and then:

    RETURN region                       YIELD delivers
    STORE_NAME name global              DELETE_NAME name global
    LOAD_ATTRIBUTE name                 STORE_ATTRIBUTE name, DELETE_ATTRIBUTE name, LOAD_SUPER name
    STORE_ITEM value                    OPERATE methods flags
    ITERATE cursor                      NEXT cursor+1 item
    UNPACK star list                    CALL keyword_names list, APPLY model list
    MATCH_CLASS positional

The failure table is a count and then, for each instruction that can raise and has no probe, its offset, its segment,
the place in that segment where it comes, its site, and whether it has raised.
"""

from array import array
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from clew.bytecode.flat import Instruction
from clew.tracing._engine import OPERATIONS

_HEADER = 3


class Summary(NamedTuple):
    """The summary of one code object, in types that `marshal` can write."""

    words: bytes
    objects: tuple[Any, ...]
    models: dict[int, str]
    """The objects that are to be replaced by the model of this name."""
    variables: tuple[str, ...]
    layout: tuple[int, ...]
    """Counts of sites, registers, operands and cursors; flags; counts of the three kinds of parameter."""
    sites: list[tuple[int, ...]]
    """The offsets, in the original code, of each site's instructions."""
    lines: dict[int, tuple[int, ...]]
    """The lines that each segment, or each failure, shows to have run, by the place of its flag."""


class Writer:
    """Writes a summary, one segment at a time."""

    def __init__(self) -> None:
        self.words = [0]
        self.objects: list[Any] = []
        self.models: dict[int, str] = {}
        self.sites: dict[tuple[int, ...], int] = {(): 0}
        self.lines: dict[int, tuple[int, ...]] = {}
        self.pending_lines: set[int] = set()
        self._places: dict[Hashable, int] = {}
        self._failures: list[tuple[Instruction, tuple[int, int, int], tuple[int, ...]]] = []
        self.segment = 0
        self._open()

    def _open(self) -> None:
        self.segment = len(self.words)
        self.words += [0] * _HEADER

    def __len__(self) -> int:
        """The number of words of operations in the open segment."""
        return len(self.words) - self.segment - _HEADER

    def write(self, operation: str, *operands: int, flags: int = 0) -> None:
        self.words += (OPERATIONS[operation] | flags << 8, *operands)

    def close(self, operand: int = 0) -> int:
        """End the open segment and return its place."""
        segment = self.segment
        self.words[segment + 2] = operand
        self.write("END")
        if self.pending_lines:
            self.lines[segment] = tuple(self.pending_lines)
            self.pending_lines.clear()
        self._open()
        return segment

    def close_as_tail_of(self, segment: int) -> None:
        self.words[segment + 1] = self.close()

    def discard(self) -> None:
        del self.words[self.segment + _HEADER :]
        self.pending_lines.clear()

    def site(self, offsets: Sequence[int]) -> int:
        return self.sites.setdefault(tuple(offsets), len(self.sites))

    def object(self, value: object) -> int:
        key = value if type(value) is str else id(value)
        if key not in self._places:
            self._places[key] = len(self.objects)
            self.objects.append(value)
        return self._places[key]

    def model(self, name: str) -> int:
        place = self.object(f"<model {name}>\0")
        self.models[place] = name
        return place

    def may_fail(self, instruction: Instruction, site: int) -> None:
        """Note that an instruction with no probe of its own comes here."""
        self._failures.append((instruction, (self.segment, len(self.words), site), tuple(self.pending_lines)))

    def may_be_interrupted(self, jump: Instruction) -> None:
        """Note a jump that ends a block, where signal handlers run."""
        self._failures.append((jump, (0, 0, 0), ()))

    def finish(self, variables: Sequence[str], layout: Sequence[int]) -> Summary:
        """Return the summary, once the code has been encoded and its offsets are known."""
        self.words[0] = len(self.words)
        self.words.append(len(self._failures))
        for instruction, row, lines in self._failures:
            self.words += (instruction.final_offset, *row, 0)
            if lines:
                self.lines[len(self.words) - 1] = lines
        words = array("I", self.words).tobytes()
        counts = (len(self.sites), *layout)
        return Summary(words, tuple(self.objects), self.models, tuple(variables), counts, list(self.sites), self.lines)


def counted(registers: Sequence[int]) -> tuple[int, ...]:
    """Return the words of a list."""
    return len(registers), *registers
