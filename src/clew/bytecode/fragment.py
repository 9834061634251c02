"""Operations that neither jump nor name a variable."""

import opcode
from collections.abc import Hashable, Mapping
from types import NoneType
from typing import TypeVar

from clew.bytecode._errors import BytecodeError
from clew.bytecode._linetable import NO_POSITION
from clew.bytecode.flat import FlatCode, Handler, Instruction, Position
from clew.bytecode.versions import VERSION, spell
from clew.bytecode.versions.py311 import BINARY_OPERATORS

T = TypeVar("T")

_UNARY = {"-": "UNARY_NEGATIVE", "~": "UNARY_INVERT", "+": "positive", "not": "negate"}
_BINARY = {operator: arg for arg, operator in enumerate(BINARY_OPERATORS)}
_COMPARISONS = {
    **{operator: ("COMPARE_OP", VERSION.comparisons[index]) for index, operator in enumerate(opcode.cmp_op)},
    "is": ("IS_OP", 0),
    "is not": ("IS_OP", 1),
    "in": ("CONTAINS_OP", 0),
    "not in": ("CONTAINS_OP", 1),
}
# With no entry in `co_consts`, these do not stop the code from being marshalled.
_COMMON_BUILTINS = {id(each): arg for arg, each in enumerate(VERSION.common_constants.values()) if callable(each)}


def misuse(problem: str) -> BytecodeError:
    """Return the error for a request that makes no sense."""
    return BytecodeError("builder", problem)


def choose(options: Mapping[str, T], key: str, what: str) -> T:
    """Look `key` up, or say what it could have been."""
    if key not in options:
        raise misuse(f"{key!r} is not {what}: use one of {', '.join(map(repr, options))}")
    return options[key]


def checked_name(name: object) -> str:
    """Return `name`, which must be a string."""
    if not isinstance(name, str):
        raise misuse(f"a name must be a string, not {name!r}")
    return str.__str__(name)


class Operations:
    """What `Fragment` and `Builder` share. A docstring's picture shows the stack before and after, top last."""

    def __init__(self, flat: FlatCode) -> None:
        self._flat = flat
        self._code: list[Instruction] = []
        self._position = NO_POSITION
        self._handler: Handler | None = None
        self._constants: dict[Hashable, int] = {}
        self._names: dict[str, int] = {}

    def _emit(self, idiom: str, n: int = 0, target: Instruction | None = None) -> None:
        for op, arg in spell(idiom, n):
            self._code.append(Instruction(op, arg, self._position, self._handler, target if op.has_target else None))

    def _stack(self, pops: int, pushes: int) -> None:
        """Account for an operation. A fragment cannot see the stack that it will run on."""

    def _reach(self, depth: int) -> int:
        """Return how many slots down the value at `depth` is."""
        return depth

    def _operate(self, pops: int, pushes: int, idiom: str, n: int = 0) -> None:
        if not isinstance(n, int) or n < 0:
            raise misuse(f"a count must be a whole number, not {n!r}")
        self._stack(pops, pushes)
        self._emit(idiom, n)

    def _constant(self, value: object) -> int:
        # Equality would confuse 0.0 with -0.0, and (1,) with (True,).
        key = (type(value), value) if type(value) in (NoneType, bool, int, str, bytes) else id(value)
        if key not in self._constants:
            self._constants[key] = len(self._flat.consts)
            self._flat.consts.append(value)
        return self._constants[key]

    def _name(self, name: str) -> int:
        name = checked_name(name)
        if name not in self._names:
            self._names[name] = len(self._flat.names)
            self._flat.names.append(name)
        return self._names[name]

    def load_const(self, value: object) -> None:
        """`-- value`"""
        if id(value) in _COMMON_BUILTINS:
            self._operate(0, 1, "LOAD_COMMON_CONSTANT", _COMMON_BUILTINS[id(value)])
        else:
            self._operate(0, 1, "LOAD_CONST", self._constant(value))

    def pop(self) -> None:
        """`value --`"""
        self._operate(1, 0, "POP_TOP")

    def copy(self, depth: int = 1) -> None:
        """Push the value at `depth`, where the top is 1."""
        self._operate(0, 1, "COPY", self._reach(depth))

    def swap(self, depth: int = 2) -> None:
        """Exchange the top with the value at `depth`."""
        slots = self._reach(depth)
        self._stack(depth, depth)
        if slots > 1:
            self._emit("SWAP", slots)

    def load_global(self, name: str) -> None:
        """`-- value`, from the globals or the builtins, whatever variables there are."""
        self._operate(0, 1, "LOAD_GLOBAL", self._name(name))

    def store_global(self, name: str) -> None:
        """`value --`"""
        self._operate(1, 0, "STORE_GLOBAL", self._name(name))

    def load_attribute(self, name: str) -> None:
        """`owner -- value`"""
        self._operate(1, 1, "LOAD_ATTR", self._name(name))

    def store_attribute(self, name: str) -> None:
        """`value owner --`"""
        self._operate(2, 0, "STORE_ATTR", self._name(name))

    def delete_attribute(self, name: str) -> None:
        """`owner --`"""
        self._operate(1, 0, "DELETE_ATTR", self._name(name))

    def load_item(self) -> None:
        """`container key -- value`"""
        self._operate(2, 1, "load_item")

    def store_item(self) -> None:
        """`value container key --`"""
        self._operate(3, 0, "STORE_SUBSCR")

    def delete_item(self) -> None:
        """`container key --`"""
        self._operate(2, 0, "DELETE_SUBSCR")

    def unary(self, operator: str) -> None:
        """`operand -- result`, for "-", "+", "~" or "not"."""
        self._operate(1, 1, choose(_UNARY, operator, "a unary operator"))

    def binary(self, operator: str) -> None:
        """`left right -- result`, for an operator such as "+" or "+="."""
        self._operate(2, 1, "BINARY_OP", choose(_BINARY, operator, "a binary operator"))

    def compare(self, operator: str) -> None:
        """`left right -- result`, for an operator such as "<", "is not" or "in"."""
        self._operate(2, 1, *choose(_COMPARISONS, operator, "a comparison"))

    def build_tuple(self, count: int) -> None:
        """`item... -- tuple`"""
        self._operate(count, 1, "BUILD_TUPLE", count)

    def build_list(self, count: int) -> None:
        """`item... -- list`"""
        self._operate(count, 1, "BUILD_LIST", count)

    def build_set(self, count: int) -> None:
        """`item... -- set`"""
        self._operate(count, 1, "BUILD_SET", count)

    def build_dict(self, count: int) -> None:
        """`(key value)... -- dict`"""
        self._operate(2 * count, 1, "BUILD_MAP", count)

    def build_string(self, count: int) -> None:
        """`string... -- joined`"""
        self._operate(count, 1, "BUILD_STRING", count)

    def build_slice(self, step: bool = False) -> None:
        """`start stop -- slice`, or `start stop step -- slice`."""
        self._operate(3 if step else 2, 1, "BUILD_SLICE", 3 if step else 2)

    def _collect(self, name: str, operands: int, depth: int) -> None:
        self._stack(operands, 0)
        self._emit(name, self._reach(depth))

    def list_append(self, depth: int = 1) -> None:
        """`item --`, into the list that is then at `depth`."""
        self._collect("LIST_APPEND", 1, depth)

    def list_extend(self, depth: int = 1) -> None:
        """`iterable --`, into the list that is then at `depth`."""
        self._collect("LIST_EXTEND", 1, depth)

    def set_add(self, depth: int = 1) -> None:
        """`item --`, into the set that is then at `depth`."""
        self._collect("SET_ADD", 1, depth)

    def set_update(self, depth: int = 1) -> None:
        """`iterable --`, into the set that is then at `depth`."""
        self._collect("SET_UPDATE", 1, depth)

    def dict_add(self, depth: int = 1) -> None:
        """`key value --`, into the dict that is then at `depth`."""
        self._collect("MAP_ADD", 2, depth)

    def dict_update(self, depth: int = 1) -> None:
        """`mapping --`, into the dict that is then at `depth`."""
        self._collect("DICT_UPDATE", 1, depth)

    def list_to_tuple(self) -> None:
        """`list -- tuple`"""
        self._operate(1, 1, "list_to_tuple")

    def unpack(self, count: int, star: int | None = None) -> None:
        """`iterable -- item...`, with the first item on top. The item at index `star` is a list of the surplus."""
        if star is None:
            self._operate(1, count, "UNPACK_SEQUENCE", count)
        elif 0 <= star < min(count, 256):
            self._operate(1, count, "UNPACK_EX", star | count - star - 1 << 8)
        else:
            raise misuse(f"the starred item must be one of the first {min(count, 256)}, not at index {star}")

    def import_module(self, module: str) -> None:
        """`-- module`. For "a.b" that is the submodule, as in `import a.b as name`."""
        self._import(module, 0, None)
        for part in module.split(".")[1:]:
            self._replace_by_member(part)

    def import_from(self, module: str, name: str) -> None:
        """`-- value`, as in `from module import name`. Leading dots make the import relative."""
        absolute = checked_name(module).lstrip(".")
        self._import(absolute, len(module) - len(absolute), (checked_name(name),))
        self._replace_by_member(name)

    def _import(self, module: str, level: int, names: tuple[str] | None) -> None:
        self.load_const(level)
        self.load_const(names)
        self._operate(2, 1, "import", self._name(module))

    def _replace_by_member(self, name: str) -> None:
        self._operate(1, 2, "IMPORT_FROM", self._name(name))
        self.swap()
        self.pop()


class Fragment(Operations):
    """Bare instructions to splice into `flat`, whose constants and names it adds to. Nothing is checked.

    Use one for the whole of `flat`, so that a constant is added once.
    """

    def take(self, position: Position = NO_POSITION, handler: Handler | None = None) -> list[Instruction]:
        """Return the instructions emitted since the last call, with this position and handler."""
        code, self._code = self._code, []
        for instruction in code:
            instruction.position, instruction.handler = position, handler
        return code
