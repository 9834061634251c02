"""Code as a list of abstract instructions and labels."""

from collections.abc import Iterable, Iterator
from itertools import count
from types import CodeType
from typing import TYPE_CHECKING, Any, Self

from clew.bytecode import verifier
from clew.bytecode._errors import BytecodeError
from clew.bytecode._lifting import Item, Tables, lift, lower
from clew.bytecode.base import BaseBytecode, CheckedList
from clew.bytecode.depths import settle
from clew.bytecode.flat import FlatCode, decode, encode
from clew.bytecode.instr import Instr, SetLineno, TryBegin, TryEnd
from clew.bytecode.operands import UNSET, Label, Target

if TYPE_CHECKING:
    from clew.bytecode.concrete import ConcreteBytecode

__all__ = ["BaseBytecode", "Bytecode"]


class AbstractCode(BaseBytecode):
    """Code whose tables follow from its instructions: a `Bytecode` or a `ControlFlowGraph`."""

    def __init__(self) -> None:
        super().__init__()
        self.argnames: list[str] = []
        self._tables = Tables()

    def _adopt(self, other: BaseBytecode) -> None:
        super()._adopt(other)
        if isinstance(other, AbstractCode):
            self.argnames, self._tables = list(other.argnames), other._tables

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AbstractCode) and super().__eq__(other) and other.argnames == self.argnames


class Bytecode(AbstractCode, CheckedList[Item]):
    """A list of `Instr`, `Label`, `TryBegin`, `TryEnd` and `SetLineno`, with the attributes of a code object."""

    _ITEM_TYPES = (Instr, Label, TryBegin, TryEnd, SetLineno)

    def __init__(self, instructions: Iterable[Item] = ()) -> None:
        super().__init__()
        if instructions != ():
            self.extend(instructions)

    @staticmethod
    def from_code(
        code: CodeType, prune_caches: bool = True, conserve_exception_block_stackdepth: bool = False
    ) -> "Bytecode":
        """Read a code object. Each `TryBegin` always gets its `stack_depth`, whatever the last parameter says."""
        return Bytecode._from_flat(decode(code), prune_caches)

    @staticmethod
    def _from_flat(flat: FlatCode, prune_caches: bool) -> "Bytecode":
        bytecode = Bytecode()
        bytecode._read_header(flat)
        bytecode.argnames = flat.varnames[: flat.parameter_count]
        items, bytecode._tables = lift(flat, bytecode.docstring is not UNSET, not prune_caches)
        list.extend(bytecode, items)
        return bytecode

    def _to_flat(self) -> FlatCode:
        flat = self._write_header()
        lower(self, flat, self._tables, self.argnames, self.docstring)
        return flat

    def to_code(
        self,
        compute_jumps_passes: int | None = None,
        stacksize: int | None = None,
        *,
        check_pre_and_post: bool = True,
        compute_exception_stack_depths: bool = True,
        verify: bool = True,
    ) -> CodeType:
        """Write a code object, verifying it first unless `verify` or `check_pre_and_post` is false.

        `compute_jumps_passes` limits the rounds spent on sizing jumps, and `stacksize` replaces the computed size.
        With `compute_exception_stack_depths`, a `stack_depth` that is unset or no longer fits is inferred.
        """
        flat = self._to_flat()
        check = verifier.check if verify and check_pre_and_post else None
        if check or stacksize is None or (compute_exception_stack_depths and flat.handlers()):
            needed = settle(flat, check, infer=compute_exception_stack_depths, underflow=check_pre_and_post)
            flat.stacksize = max(flat.stacksize, needed)
            if check and stacksize is not None and stacksize < needed:
                raise BytecodeError("stack-size", f"{self.qualname} needs {needed} stack slots, not {stacksize}")
        if stacksize is not None:
            flat.stacksize = stacksize
        return encode(flat, compute_jumps_passes)

    def to_concrete_bytecode(
        self, compute_jumps_passes: int | None = None, compute_exception_stack_depths: bool = True
    ) -> "ConcreteBytecode":
        """Number the arguments and lay out the jumps. The parameters are those of `to_code`."""
        from clew.bytecode.concrete import ConcreteBytecode

        flat = self._to_flat()
        if flat.handlers():
            settle(flat, None, infer=compute_exception_stack_depths, underflow=False)
        concrete = ConcreteBytecode._from_flat(flat, compute_jumps_passes)
        concrete.docstring = self.docstring
        return concrete

    def compute_stacksize(self, *, check_pre_and_post: bool = True) -> int:
        """Return the number of stack slots that the reachable instructions need."""
        return settle(self._to_flat(), None, infer=True, underflow=check_pre_and_post)

    def legalize(self) -> None:
        """Give every instruction a location, and remove each `SetLineno`."""
        self._spread_lines(self.first_lineno)

    def _instructions(self) -> Iterator[Instr]:
        return (item for item in self if isinstance(item, Instr))

    def _empty_copy(self) -> Self:
        twin = type(self)()
        twin._adopt(self)
        return twin

    def __eq__(self, other: object) -> bool:
        """Labels match by their places. A plain list is compared with the items alone."""
        if isinstance(other, Bytecode):
            return super().__eq__(other) and shape(other) == shape(self)
        return type(other) is list and shape(other) == shape(self)


def shape(items: Iterable[Any]) -> list[Any]:
    """Return a list that is equal for code that differs only in the identity of its labels, blocks and markers."""
    items = list(items)
    number = dict(zip(map(id, items), count()))

    def key(item: Any) -> Any:
        if isinstance(item, Instr):
            return (item._op, item._position, number.get(id(item.arg), id(item.arg))) if item.has_jump() else item
        if isinstance(item, TryBegin):
            return TryBegin, number.get(id(item.target), id(item.target)), bool(item.push_lasti), item.stack_depth
        if isinstance(item, TryEnd):
            return TryEnd, number.get(id(item.entry), id(item.entry))
        return Target if isinstance(item, Target) else item

    return [key(item) for item in items]
