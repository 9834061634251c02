"""The values that stand for an instruction's argument."""

import marshal
import opcode
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, Any, Final

from clew.bytecode.versions import VERSION

if TYPE_CHECKING:

    class Unset(Enum):
        UNSET = "UNSET"

else:

    class Unset:
        """The type of `UNSET`, which calling it returns. It is no `Enum`, since clients unwrap those."""

        def __new__(cls, *_):
            return cls.UNSET

        def __reduce__(self):
            return Unset, ()

        def __repr__(self):
            return "UNSET"

        def __bool__(self):
            return False

    Unset.UNSET = object.__new__(Unset)


UNSET: Final = Unset.UNSET
"""The lack of a value, where None would be one."""


class Target:
    """What a jump or a handler can lead to: a `Label` or a `BasicBlock`."""

    __slots__ = ()


class Label(Target):
    """A place in a `Bytecode` that jumps and handlers can lead to."""

    __slots__ = ()


class Variable:
    """A variable that lives in a cell. Two are equal if they are of one kind and have one name."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.name == self.name

    def __hash__(self) -> int:
        return ~hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


class CellVar(Variable):
    """A variable of this code that inner code uses. Its name must be in `cellvars`."""

    __slots__ = ()


class FreeVar(Variable):
    """A variable of enclosing code. Its name must be in `freevars`."""

    __slots__ = ()


class Compare(IntEnum):
    """The operand of COMPARE_OP. From 3.13 on, the `_CAST` members also make the result a bool."""

    LT, LE, EQ, NE, GT, GE = range(6)
    LT_CAST, LE_CAST, EQ_CAST, NE_CAST, GT_CAST, GE_CAST = range(16, 22)


class FormatValue(IntEnum):
    """The conversion of CONVERT_VALUE and BUILD_INTERPOLATION. Only the second can have `NONE`."""

    NONE, STR, REPR, ASCII = range(4)


class SpecialMethod(IntEnum):
    """The operand of LOAD_SPECIAL."""

    ENTER, EXIT, AENTER, AEXIT = range(4)


def _numbered(name: str, members: list[str], doc: str) -> Any:
    make: Any = IntEnum
    numbered = make(name, members, start=0, module=__name__)
    numbered.__doc__ = doc
    return numbered


_FIRST_INTRINSICS = {
    1: "1_INVALID PRINT IMPORT_STAR STOPITERATION_ERROR ASYNC_GEN_WRAP UNARY_POSITIVE LIST_TO_TUPLE TYPEVAR PARAMSPEC "
    "TYPEVARTUPLE SUBSCRIPT_GENERIC TYPEALIAS",
    2: "2_INVALID PREP_RERAISE_STAR TYPEVAR_WITH_BOUND TYPEVAR_WITH_CONSTRAINTS SET_FUNCTION_TYPE_PARAMS",
}
_FIRST_COMMON_CONSTANTS = ("ASSERTION_ERROR", "NOT_IMPLEMENTED_ERROR", "BUILTIN_TUPLE", "BUILTIN_ALL", "BUILTIN_ANY")

if TYPE_CHECKING:

    class _OfThisVersion(type):
        def __getattr__(cls, name: str) -> Any: ...

    class BinaryOp(int, metaclass=_OfThisVersion): ...

    class Intrinsic1Op(int, metaclass=_OfThisVersion): ...

    class Intrinsic2Op(int, metaclass=_OfThisVersion): ...

    class CommonConstant(int, metaclass=_OfThisVersion): ...

else:
    BinaryOp = _numbered("BinaryOp", [name[3:] for name, _ in opcode._nb_ops], "The operand of BINARY_OP.")
    # A version that lacks one of these opcodes gets the members of the first that has it, for clients to name.
    Intrinsic1Op, Intrinsic2Op = (
        _numbered(
            f"Intrinsic{n}Op",
            getattr(opcode, f"_intrinsic_{n}_descs", [f"INTRINSIC_{name}" for name in names.split()]),
            f"The operand of CALL_INTRINSIC_{n}.",
        )
        for n, names in _FIRST_INTRINSICS.items()
    )
    CommonConstant = _numbered(
        "CommonConstant",
        list(VERSION.common_constants or _FIRST_COMMON_CONSTANTS),
        "The operand of LOAD_COMMON_CONSTANT.",
    )


def const_key(value: Any) -> object:
    """Return a key that is equal for constants that can replace each other: not 1 and 1.0, nor 0.0 and -0.0.

    Only the exact types of literals go by value. Anything else, a subclass included, goes by identity.
    """
    kind = type(value)
    if kind is str or kind is int or kind is bytes:
        return kind, value
    if kind is float or kind is complex:
        return kind, marshal.dumps(value, 2)
    if kind is tuple or kind is frozenset:
        return kind, kind(map(const_key, value))
    if kind is slice:
        return kind, const_key((value.start, value.stop, value.step))
    return id(value)
