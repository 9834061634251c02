"""The form of a version's table, and the notation of its rows.

A row gives an opcode's stack picture as `PEEKS | POPS -- PUSHES`, with the top of the stack on the right:

    list:list _*n-1 | item --

A slot is `ROLE[:KIND[/KIND]...][~REUSED_ROLE][*COUNT]`. The kind defaults to any object, `COUNT` is a function of the
argument `n`, and `key,value*n` repeats a pair. A push with the role of an input is that very object.
"""

import opcode
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from clew.bytecode.versions.effects import Action, Effect, Kind, Slot
from clew.symbols import Symbols, auto

__all__ = ["Op", "Operand", "Risk", "Row", "Version"]


class Operand(Symbols):
    """What an opcode's argument stands for."""

    NONE = auto()
    INTEGER = auto()
    CONSTANT = auto()
    NAME = auto()  # an index in `co_names`, above `Op.flag_bits` flags
    LOCAL = auto()
    LOCAL_PAIR = auto()  # four bits each, the first one high
    CELL = auto()
    FORWARD = auto()
    BACKWARD = auto()
    COMPARISON = auto()
    BINARY_OPERATOR = auto()
    INTRINSIC_1 = auto()
    INTRINSIC_2 = auto()
    CONVERSION = auto()
    INTERPOLATION = auto()
    SPECIAL_METHOD = auto()
    COMMON_CONSTANT = auto()


class Risk(Symbols):
    """The most that an instruction may do besides its plain effect."""

    NONE = auto()
    RAISES = auto()
    RUNS_CODE = auto()


class Row(NamedTuple):
    """One opcode."""

    action: Action
    stack: str
    operand: Operand = Operand.NONE
    risk: Risk = Risk.NONE
    detail: Any = None
    taken: str | None = None
    """The stack picture when it jumps, if it ever does."""
    variables: tuple[str, ...] = ()
    """For each variable in the argument, which of `r`ead, `w`rite and `c`lear it undergoes."""
    flag_bits: int = 0
    arg_is_optional: bool = False
    """Whether users may leave the argument out to mean 0, as they had to on earlier versions."""
    halves: tuple[str, ...] = ()
    """The opcodes that together do the same."""
    owning: str | None = None
    """For an opcode that borrows a local's reference, the one that takes a reference of its own."""
    followed_by: str | None = None
    """The opcode that the interpreter takes to be next, without looking."""
    cases: Callable[[int], Mapping[str, Any] | None] | None = None
    """The fields that depend on the argument, or None for an argument that is invalid."""


class Version(NamedTuple):
    """One version of CPython: its opcodes, and the behaviours that no single opcode accounts for."""

    rows: Mapping[str, Row]
    null_goes_before_callable: bool
    branches_need_bool: bool
    """Whether a branch on truth only compares its operand with `True` or `False`."""
    load_local_checks_binding: bool
    """Whether LOAD_FAST raises on an unbound local. If not, LOAD_FAST_CHECK does."""
    inlines_comprehensions: bool
    generators_have_handler: bool
    """Whether the compiler wraps a generator's body in a handler that converts `StopIteration`."""
    runs_before_generator: bool
    """Whether code may run before RETURN_GENERATOR, as the first `iter` of a generator expression does."""
    raising_needs_resume: bool
    """Whether raising an exception before RESUME crashes while a trace function or a monitoring tool is set."""
    exposes_incomplete_frames: bool
    """Whether a built-in function, such as `sys._getframe`, can get at its caller's frame before RESUME."""
    hidden_variables: Mapping[str, Kind]
    """What the compiler trusts its own variables to hold, by `NAME` or `FUNCTION(PARAMETER)`. No kind means any."""
    throw_reads_send: bool
    """Whether `throw()` finds the end of a `yield from` in the argument byte of the instruction before the yield."""
    skipped_after_loop: tuple[str, ...]
    """The opcodes that FOR_ITER must find at its target. It usually steps over them, so nothing may come between."""
    lasti: Kind
    """What a handler receives as the offset of the instruction that raised."""
    docstring_flag: int
    """The flag that makes the first constant a docstring, or 0 if being a string is enough."""
    merges_equal_positions: bool
    """Whether neighbouring instructions with the same position share an entry of the line table."""
    comparisons: Mapping[int, int]
    """The argument of COMPARE_OP for each index in `opcode.cmp_op`; plus 16 if the result is to be made a bool."""
    common_constants: Mapping[str, object]
    """The operands of LOAD_COMMON_CONSTANT, in order."""
    generator_expressions_get_iterator: bool
    """Whether a generator expression is passed its iterable, and makes the iterator before it first suspends."""
    retests_short_circuits: bool
    """Whether `(a and b) or c` asks a false `a` for its truth a second time."""
    idioms: Mapping[str, str]
    """How the builder spells each operation whose instructions vary: `OPCODE [ARGUMENT]`, separated by `; `.

    An argument is a number, or `n` for the operation's own, which goes above any flag bits; `n+1` also sets a bit.
    """

    def revise(self, *, without: str = "", rows: Mapping[str, Row], **behaviours: Any) -> "Version":
        """Describe the next version by how it differs from this one."""
        kept = dict(self.rows)
        for name in without.split():
            del kept[name]
        return self._replace(rows={**kept, **rows}, **behaviours)


_COUNTS: Mapping[str, Callable[[int], int]] = {
    "": lambda n: 1,
    "n": lambda n: n,
    "n-1": lambda n: n - 1,
    "n-2": lambda n: n - 2,
    "low": lambda n: n & 255,
    "high": lambda n: n >> 8,
    "bit0": lambda n: n & 1,
    "bit1": lambda n: n >> 1 & 1,
    "bit2": lambda n: n >> 2 & 1,
    "bit3": lambda n: n >> 3 & 1,
}
_FINAL = (Action.JUMP, Action.RETURN, Action.RAISE, Action.RERAISE)
_Runs = list[tuple[tuple[Slot, ...], int]]
_INSTANCES: dict[str, "Op"] = {}


@cache
def _parse_slot(text: str) -> Slot:
    text, _, reuses = text.partition("~")
    role, _, kinds = text.partition(":")
    names = kinds or ("anything" if role == "_" else "object")
    return Slot(role, Kind(sum(Kind[name.upper()] for name in names.split("/"))), reuses or None)


def _parse_runs(text: str, arg: int) -> _Runs:
    words = (word.partition("*") for word in text.split())
    return [(tuple(map(_parse_slot, slots.split(","))), _COUNTS[count](arg)) for slots, _, count in words]


class Op:
    """An opcode of the running interpreter. There is one instance for each, so compare them with `is`."""

    __slots__ = (
        "_effects",
        "_row",
        "action",
        "arg_is_optional",
        "arg_mask",
        "caches",
        "ends_block",
        "falls_through",
        "flag_bits",
        "followed_by",
        "halves",
        "has_target",
        "jumps",
        "name",
        "number",
        "operand",
        "owning",
    )

    def __init__(self, name: str, row: Row) -> None:
        self.name = name
        self.number: int = opcode.opmap[name]
        caches: Any = vars(opcode)["_inline_cache_entries"]
        self.caches: int = caches[self.number] if isinstance(caches, list) else caches.get(name, 0)
        # What it usually means; `Effect.action` takes the argument into account.
        self.action = row.action
        self.operand = row.operand
        self.flag_bits = row.flag_bits
        self.arg_is_optional = row.arg_is_optional
        self.halves = row.halves
        self.owning = row.owning
        self.followed_by = row.followed_by
        self.has_target = row.operand in (Operand.FORWARD, Operand.BACKWARD)
        # Less than `has_target`: END_ASYNC_FOR names an instruction only for the sake of `sys.monitoring`.
        self.jumps = row.taken is not None
        self.falls_through = row.action not in _FINAL
        self.ends_block = self.jumps or not self.falls_through
        # The bits of the argument on which `effect` depends.
        indexes = self.has_target or row.operand in (Operand.CONSTANT, Operand.NAME)
        self.arg_mask = (1 << row.flag_bits) - 1 if indexes else -1
        self._row = row
        self._effects: tuple[dict[int, Effect], dict[int, Effect]] = {}, {}
        _INSTANCES.setdefault(name, self)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    def counts(self, arg: int = 0, jump: bool = False) -> tuple[int, int, int]:
        """Return how many slots it peeks at, pops and pushes. Unlike `effect`, this is cheap for a huge argument."""
        peeks, pops, pushes = (sum(len(slots) * count for slots, count in runs) for runs in self._resolve(arg, jump)[1])
        return peeks, pops, pushes

    def effect(self, arg: int = 0, jump: bool = False) -> Effect:
        """Return what it does with this argument, if it jumps or if it does not. A bad argument is a `ValueError`."""
        try:
            return self._effects[jump][arg & self.arg_mask]
        except KeyError:
            pass
        return self._effects[jump].setdefault(arg & self.arg_mask, self._work_out(arg & self.arg_mask, jump))

    def _resolve(self, arg: int, jump: bool) -> tuple[Row, list[_Runs]]:
        row = self._row
        changes = row.cases(arg) if row.cases else {}
        if changes is not None:
            row = row._replace(**changes)
            inputs, _, pushes = (row.taken if jump and row.taken else row.stack).partition("--")
            peeks, _, pops = inputs.rpartition("|")
            parts = [_parse_runs(part, arg) for part in (peeks, pops, pushes)]
            if all(count >= 0 for runs in parts for _, count in runs):
                return row, parts
        raise ValueError(f"{self.name} cannot have the argument {arg}")

    def _work_out(self, arg: int, jump: bool) -> Effect:
        row, parts = self._resolve(arg, jump)
        peeks, pops, pushes = (tuple(slot for slots, count in runs for slot in slots * count) for runs in parts)
        inputs = peeks + pops
        by_role: dict[str, list[int]] = {}
        for index in reversed(range(len(inputs))):
            by_role.setdefault(inputs[index].role, []).append(index)
        sources = tuple(by_role[slot.role].pop() if by_role.get(slot.role) else None for slot in pushes)
        pushes = tuple(slot if source is None else inputs[source] for slot, source in zip(pushes, sources, strict=True))
        indices = divmod(arg, 16) if row.operand is Operand.LOCAL_PAIR else (arg,)
        reads, writes, clears = (
            tuple(index for index, accesses in zip(indices, row.variables, strict=False) if access in accesses)
            for access in "rwc"
        )
        can_raise, runs_code = row.risk is not Risk.NONE, row.risk is Risk.RUNS_CODE
        return Effect(row.action, row.detail, peeks, pops, pushes, sources, reads, writes, clears, can_raise, runs_code)


def _named(name: str) -> Op:
    return _INSTANCES[name]
