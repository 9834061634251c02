"""Abstract instructions, and the markers that stand between them."""

import opcode
from collections import namedtuple
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from clew.bytecode._arguments import NUMBERS, check_argument
from clew.bytecode._linetable import Position
from clew.bytecode._opcode_sets import (
    BINARY_OPS,
    BITFLAG2_OPCODES,
    BITFLAG_OPCODES,
    CACHE_ONLY_ARG_OPCODES,
    CACHE_OPCODE,
    COMMON_CONSTANT_OPS,
    DUAL_ARG_OPCODES,
    DUAL_ARG_OPCODES_SINGLE_OPS,
    EXTENDEDARG_OPCODE,
    FORMAT_VALUE_OPS,
    HAS_ABSOLUTE_JUMP,
    HAS_BACKWARD_RELATIVE_JUMP,
    HAS_CONDITIONAL_JUMP,
    HAS_FORWARD_RELATIVE_JUMP,
    HAS_JUMP,
    HAS_UNCONDITIONAL_JUMP,
    INTRINSIC,
    INTRINSIC_1OP,
    INTRINSIC_2OP,
    IS_INSTR_FINAL,
    MIN_INSTRUMENTED_OPCODE,
    MONITORING_ONLY_JUMP_OPS,
    NOP_OPCODE,
    RESUME_OPCODE,
    SMALL_INT_OPS,
    SPECIAL_OPS,
)
from clew.bytecode.operands import (
    UNSET,
    BinaryOp,
    CellVar,
    CommonConstant,
    Compare,
    FormatValue,
    FreeVar,
    Intrinsic1Op,
    Intrinsic2Op,
    Label,
    SpecialMethod,
    Target,
    Unset,
    const_key,
)
from clew.bytecode.versions import INTERNAL_OPS, OPS, Action, Op, Operand

if TYPE_CHECKING:
    import dis

__all__ = [
    "BINARY_OPS",
    "BITFLAG2_OPCODES",
    "BITFLAG_OPCODES",
    "CACHE_ONLY_ARG_OPCODES",
    "CACHE_OPCODE",
    "COMMON_CONSTANT_OPS",
    "DUAL_ARG_OPCODES",
    "DUAL_ARG_OPCODES_SINGLE_OPS",
    "DYNAMIC_STACK_EFFECTS",
    "EXTENDEDARG_OPCODE",
    "FORMAT_VALUE_OPS",
    "HAS_ABSOLUTE_JUMP",
    "HAS_BACKWARD_RELATIVE_JUMP",
    "HAS_CONDITIONAL_JUMP",
    "HAS_FORWARD_RELATIVE_JUMP",
    "HAS_JUMP",
    "HAS_UNCONDITIONAL_JUMP",
    "INTRINSIC",
    "INTRINSIC_1OP",
    "INTRINSIC_2OP",
    "IS_INSTR_FINAL",
    "MIN_INSTRUMENTED_OPCODE",
    "MONITORING_ONLY_JUMP_OPS",
    "NOP_OPCODE",
    "PLACEHOLDER_LABEL",
    "RESUME_OPCODE",
    "SMALL_INT_OPS",
    "SPECIAL_OPS",
    "STATIC_STACK_EFFECTS",
    "UNSET",
    "BaseInstr",
    "BinaryOp",
    "CellVar",
    "CommonConstant",
    "Compare",
    "FormatValue",
    "FreeVar",
    "Instr",
    "InstrArg",
    "InstrLocation",
    "Intrinsic1Op",
    "Intrinsic2Op",
    "Label",
    "SetLineno",
    "SpecialMethod",
    "TryBegin",
    "TryEnd",
    "const_key",
    "opcode_has_argument",
]


_UNSET = Unset
PLACEHOLDER_LABEL = Label()
"""A target for a jump whose real one is not known yet."""
InstrArg: TypeAlias = int | str | Target | CellVar | FreeVar | tuple[Any, ...]
"""The types of arguments, apart from constants."""


def opcode_has_argument(number: int) -> bool:
    """Whether the opcode with this number uses its argument."""
    return _find(_name_of(number)).operand is not Operand.NONE


def _name_of(number: int) -> str:
    if not isinstance(number, int):
        raise TypeError(f"an opcode must be an int, not {type(number).__name__}")
    if not 0 <= number < len(opcode.opname):
        raise ValueError(f"there is no opcode {number}")
    return opcode.opname[number]


def _find(name: str) -> Op:
    if not isinstance(name, str):
        raise TypeError(f"an operation name must be a str, not {type(name).__name__}")
    if name in OPS:
        return OPS[name]
    if name in INTERNAL_OPS:
        return INTERNAL_OPS[name]
    if name in opcode.opmap:
        raise ValueError(f"{name} is an instrumented or pseudo opcode, which cannot appear in a code object")
    raise ValueError(f"invalid operation name for this version of Python: {name}")


def _pre_and_post(op: Op, change: int, arg: int, jump: bool | None) -> tuple[int, int]:
    needed = max(0, -change)
    with suppress(ValueError):  # `dis` has an answer even for an argument that cannot run
        peeks, pops, _ = op.counts(arg, bool(jump))
        needed = max(needed, peeks + pops)
    return -needed, needed + change


def _raw(op: Op, arg: Any) -> int:
    """Return a raw argument with the same effect on the stack as an abstract one."""
    if op.operand in NUMBERS:
        return NUMBERS[op.operand][arg]
    if op.flag_bits:
        return int(arg[0])
    return int(arg) if op.operand is Operand.INTEGER else 0


def _varying(op: Op, change: int, arg: Any, jump: bool | None) -> tuple[int, int]:
    return _pre_and_post(op, change, _raw(op, arg), jump)


STATIC_STACK_EFFECTS = {
    op.number: _pre_and_post(op, opcode.stack_effect(op.number), 0, None)
    for op in OPS.values()
    if op.operand is Operand.NONE
}
"""`pre_and_post_stack_effect` of each opcode that takes no argument."""
DYNAMIC_STACK_EFFECTS = {op.number: partial(_varying, op) for op in OPS.values() if op.operand is not Operand.NONE}
"""For each other opcode, a function of its `stack_effect`, its argument and `jump` that gives the same."""


def _check_number(what: str, value: object, least: int) -> None:
    if not isinstance(value, int):
        raise TypeError(f"{what} must be an int, not {type(value).__name__}")
    if not least <= value < 1 << 31:
        raise ValueError(f"invalid {what}: {value} is not in the range {least}..2**31-1")


class InstrLocation(namedtuple("InstrLocation", "lineno end_lineno col_offset end_col_offset")):
    """The span of source that an instruction comes from. Any part may be None."""

    __slots__ = ()

    def __new__(
        cls, lineno: int | None, end_lineno: int | None, col_offset: int | None, end_col_offset: int | None
    ) -> Self:
        location = super().__new__(cls, lineno, end_lineno, col_offset, end_col_offset)
        for field, value in zip(cls._fields, location, strict=True):
            if value is not None:
                _check_number(field, value, 0)
        # Clients of PyPI `bytecode` tell these faults apart by phrases in the messages.
        has_columns = col_offset is not None or end_col_offset is not None
        if end_lineno is not None and lineno is None:
            raise ValueError("End lineno specified with no lineno: give both")
        if lineno is not None and end_lineno is not None and end_lineno < lineno:
            raise ValueError(f"end_lineno {end_lineno} cannot be smaller than lineno {lineno}")
        if has_columns and end_lineno is None:
            raise ValueError("columns need both lines, so those and the lineno information are incomplete")
        if has_columns and col_offset is None:
            raise ValueError("there is an end_col_offset with no column offset to start from")
        if has_columns and end_col_offset is None:
            raise ValueError("No end column offset was given to go with col_offset")
        if lineno == end_lineno and (end_col_offset or 0) < (col_offset or 0):
            raise ValueError(f"end_col_offset {end_col_offset} cannot be smaller than column offset {col_offset}")
        return location

    @classmethod
    def from_positions(cls, position: "dis.Positions") -> Self:
        """Convert what `dis` reports."""
        return cls._make(position)


class SetLineno:
    """Sets the line of the instructions that follow and have no location of their own."""

    __slots__ = ("_lineno",)

    def __init__(self, lineno: int) -> None:
        _check_number("lineno", lineno, 0)
        self._lineno = lineno

    @property
    def lineno(self) -> int:
        """The line number."""
        return self._lineno

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SetLineno) and other._lineno == self._lineno

    def __repr__(self) -> str:
        return f"SetLineno({self._lineno})"


class TryBegin:
    """Starts a run of instructions whose exceptions go to `target`. Runs do not nest.

    The stack is cut to `stack_depth`, then gets the offset if `push_lasti`, then the exception.
    """

    __slots__ = ("push_lasti", "stack_depth", "target")

    def __init__(self, target: Target, push_lasti: bool, stack_depth: int | Unset = UNSET) -> None:
        self.target: Any = target
        self.push_lasti = push_lasti
        self.stack_depth = stack_depth

    def copy(self) -> "TryBegin":
        """Return a new marker with the same attributes."""
        return TryBegin(self.target, self.push_lasti, self.stack_depth)


class TryEnd:
    """Ends the run that `entry` began."""

    __slots__ = ("entry",)

    def __init__(self, entry: TryBegin) -> None:
        self.entry = entry

    def copy(self) -> "TryEnd":
        """Return a new marker for the same run."""
        return TryEnd(self.entry)


class BaseInstr:
    """What `Instr` and `ConcreteInstr` share. The argument is checked whenever it or the operation changes."""

    __slots__ = ("_arg", "_op", "_position", "_prefixes")

    _op: Op
    _arg: Any
    _position: Position | None
    _prefixes: int

    def __init__(
        self, name: str, arg: Any = UNSET, *, lineno: int | Unset | None = UNSET, location: InstrLocation | None = None
    ) -> None:
        self.set(name, arg)
        self._prefixes = 0
        self._position = None
        if location is not None:
            self.location = location
        elif lineno is not UNSET:
            self.lineno = lineno

    def _check(self, op: Op, arg: Any) -> None:
        raise NotImplementedError

    def _stack_arg(self) -> int:
        """Return a raw argument with the same effect on the stack."""
        raise NotImplementedError

    def set(self, name: str, arg: Any = UNSET) -> None:
        """Change the operation and the argument together."""
        op = _find(name)
        if arg is UNSET and op.arg_is_optional:
            arg = 0
        self._check(op, arg)
        self._op, self._arg = op, arg

    @property
    def name(self) -> str:
        """The name of the operation."""
        return self._op.name

    @name.setter
    def name(self, name: str) -> None:
        self.set(name, self._arg)

    @property
    def opcode(self) -> int:
        """The number of the operation."""
        return self._op.number

    @opcode.setter
    def opcode(self, number: int) -> None:
        if _name_of(number) not in OPS:
            raise ValueError(f"opcode {number} cannot appear in a code object")
        self.set(_name_of(number), self._arg)

    @property
    def arg(self) -> Any:
        """The argument, or `UNSET`."""
        return self._arg

    @arg.setter
    def arg(self, arg: Any) -> None:
        self.set(self._op.name, arg)

    @property
    def location(self) -> InstrLocation | None:
        """Where it comes from. With None, it is on the line of the instruction before it."""
        return None if self._position is None else InstrLocation._make(self._position)

    @location.setter
    def location(self, location: InstrLocation | None) -> None:
        if location is not None and not isinstance(location, InstrLocation):
            raise TypeError(f"a location must be an InstrLocation or None, not {type(location).__name__}")
        self._position = location

    @property
    def lineno(self) -> int | Unset | None:
        """The line; None if it is on no line; `UNSET` if it has no location."""
        return UNSET if self._position is None else self._position[0]

    @lineno.setter
    def lineno(self, lineno: int | Unset | None) -> None:
        if self._position is not None and self._position[1:] != (None, None, None):
            raise RuntimeError("this instruction has a detailed location: set `location`, not `lineno`")
        self._position = None if lineno is UNSET else InstrLocation(lineno, None, None, None)

    _name, _opcode, _location = name, opcode, location  # what subclasses read in PyPI `bytecode`

    def copy(self) -> Self:
        """Return an equal instruction."""
        twin = object.__new__(type(self))
        twin._op, twin._arg, twin._position, twin._prefixes = self._op, self._arg, self._position, self._prefixes
        return twin

    def require_arg(self) -> bool:
        """Whether the operation takes an argument."""
        return self._op.operand is not Operand.NONE

    def stack_effect(self, jump: bool | None = None) -> int:
        """Return what `dis.stack_effect` does."""
        return opcode.stack_effect(self._op.number, self._stack_arg() if self.require_arg() else None, jump=jump)

    def pre_and_post_stack_effect(self, jump: bool | None = None) -> tuple[int, int]:
        """Return minus the number of slots that it needs, and how many stand in their place afterwards.

        The two add up to `stack_effect`, even where `dis` counts differently from the interpreter.
        """
        return _pre_and_post(self._op, self.stack_effect(jump), self._stack_arg(), jump)

    def has_jump(self) -> bool:
        """Whether the argument is a place in the code."""
        return self._op.has_target

    def is_cond_jump(self) -> bool:
        """Whether it has a target but may go on to the next instruction."""
        return self._op.has_target and self._op.falls_through

    def is_uncond_jump(self) -> bool:
        """Whether it always jumps."""
        return self._op.action is Action.JUMP

    def is_abs_jump(self) -> bool:
        """Whether it jumps to an absolute offset, as none has since 3.10."""
        return False

    def is_forward_rel_jump(self) -> bool:
        """Whether its target must come after it."""
        return self._op.operand is Operand.FORWARD

    def is_backward_rel_jump(self) -> bool:
        """Whether its target must not come after it."""
        return self._op.operand is Operand.BACKWARD

    def is_final(self) -> bool:
        """Whether it never goes on to the next instruction."""
        return not self._op.falls_through

    def _key(self) -> tuple[Any, ...]:
        return self._op, self._position, self._arg

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._key() == self._key()

    def __repr__(self) -> str:
        arg = "" if self._arg is UNSET else f" arg={self._arg!r}"
        return f"<{self.name}{arg} location={self.location}>"


class Instr(BaseInstr):
    """An instruction whose argument is the thing meant: a constant, a name, a variable, a label or a block."""

    __slots__ = ()

    def _check(self, op: Op, arg: Any) -> None:
        if op.name == "EXTENDED_ARG":
            raise ValueError("only a ConcreteInstr can be EXTENDED_ARG: an Instr holds an argument of any size")
        check_argument(op, arg)

    def _stack_arg(self) -> int:
        return _raw(self._op, self._arg)

    def _key(self) -> tuple[Any, ...]:
        arg = self._arg
        if self._op.has_target:
            arg = id(arg)
        elif self._op.operand is Operand.CONSTANT and not isinstance(arg, CodeType):
            arg = const_key(arg)
        return self._op, self._position, arg

    def __repr__(self) -> str:
        # Showing a block would show every block that it leads to.
        if isinstance(self._arg, list) and self._op.has_target:
            return f"<{self.name} arg=<BasicBlock at {id(self._arg):#x}> location={self.location}>"
        return super().__repr__()
