"""Everything that differs between versions of CPython, as data.

`OPS` maps the name of each opcode of the running interpreter to its `Op`, and `VERSION` holds the named behaviours:

    effect = OPS["BUILD_LIST"].effect(2)
    effect.action                           # Action.BUILD_LIST
    [slot.role for slot in effect.pops]     # ["item", "item"]
    effect.pushes[0].kind                   # Kind.LIST

Each `py3NN` module revises the one before it, so supporting a new version means adding one file. Specialised,
instrumented and pseudo opcodes never appear in `co_code` and have no row.
"""

import importlib
import opcode
import sys
from functools import cache

from clew.bytecode.versions.effects import Action, Effect, Kind, Slot
from clew.bytecode.versions.table import Op, Operand, Row, Version
from clew.errors import ClewError

__all__ = [
    "INTERNAL_OPS",
    "OPS",
    "VERSION",
    "Action",
    "Effect",
    "Kind",
    "Op",
    "Operand",
    "Slot",
    "Version",
    "load",
    "spell",
]


def load(implementation: str, major: int, minor: int) -> Version:
    """Return the table of one interpreter."""
    if implementation == "cpython":
        try:
            version: Version = importlib.import_module(f"{__name__}.py{major}{minor}").VERSION
            return version
        except ModuleNotFoundError:
            pass
    raise ClewError(f"this release of clew does not know the bytecode of {implementation} {major}.{minor}")


VERSION = load(sys.implementation.name, *sys.version_info[:2])
OPS = {name: Op(name, row) for name, row in VERSION.rows.items()}
INTERNAL_OPS = {
    name: Op(
        name,
        Row(
            Action.NOTHING,
            "--",
            Operand.INTEGER if number in vars(opcode)["hasarg"] else Operand.NONE,
            cases=lambda arg: None,
        ),
    )
    for name, number in opcode.opmap.items()
    if name not in OPS and number < 256 and not name.startswith("INSTRUMENTED_")
}
"""Opcodes that the interpreter keeps for itself. They can be named, but no argument gives them an effect."""


@cache
def _steps(idiom: str) -> list[tuple[Op, bool, int]]:
    """Parse one of `Version.idioms`, or an opcode's name: each opcode, whether it takes `n`, and its fixed bits."""
    steps = []
    for step in filter(None, VERSION.idioms.get(idiom, f"{idiom} n").split("; ")):
        name, _, argument = step.partition(" ")
        steps.append((OPS[name], argument.startswith("n"), int(argument.removeprefix("n") or 0)))
    return steps


def spell(idiom: str, n: int = 0) -> list[tuple[Op, int]]:
    """Return the opcodes and arguments of one of `Version.idioms`, or of the opcode of that name."""
    return [(op, n << op.flag_bits | bits if takes_n else bits) for op, takes_n, bits in _steps(idiom)]
