"""Library models: the catalogue's rows, applied to the callables of a running program.

`plans` has what rows cannot say, `kinds` how to read each type, and `names` what a callable is called.
"""

import sys
from collections.abc import Mapping
from types import FunctionType

from clew.catalogue import EFFECTS, Catalogue, Row, parse_row
from clew.catalogue.vocabulary import SPECIALS
from clew.tracing.engine import Model
from clew.tracing.models.names import documented_parameters, names_of, parameters_of, type_name
from clew.tracing.models.plans import PLANS, Access, state
from clew.tracing.models.plans.accesses import READS_AFTERWARDS, WRITES
from clew.tracing.summary import FLAGS

__all__ = ["Models"]

_NO_MODEL = "has no model, and is taken to touch only its arguments"
_UNKNOWN = parse_row(f"wrecks, itself=wrecks; feedback; inexact; writes unknown; assumes {_NO_MODEL}")


def model_of_row(row: Row, name: str, skipped: int = 0) -> Model:
    """Make a row ready for the engine. Its plan is not given the first `skipped` arguments."""
    effects = (*row.positional, *row.keywords.values(), row.other_keywords)
    calls = any(each & EFFECTS["CALLS"] for each in effects)
    flags = row.feedback * FLAGS["FEEDS_BACK"] | row.oracle * FLAGS["ORACLE"] | calls * FLAGS["HAS_CALLBACK"]
    accesses = [Access(READS_AFTERWARDS, state(each)) for each in row.reads]
    accesses += [Access(WRITES, state(each)) for each in row.writes]
    plan = PLANS[row.plan] if row.plan else None
    package = name.partition(".")[0].lstrip("_").replace("frozen_", "").removesuffix("_external")
    assumption = brief = row.assumption and f"{name} {row.assumption}"
    if row.assumption == _NO_MODEL:  # a library may call dozens for one line of the user's
        brief = sys.intern(f"{package} has code that is not traced, which is taken to touch only its arguments")
    elif row.assumption and "another process" in row.assumption:
        brief = sys.intern(f"{package} {row.assumption}")
    return Model(
        SPECIALS.index((row.special or "none").upper()),
        flags,
        row.itself,
        row.positional,
        row.other_keywords,
        row.keywords,
        tuple(accesses),
        plan and (lambda callee, arguments, keywords: tuple(plan(callee, arguments[skipped:], keywords))),
        assumption,
        brief,
        state(package) if row.inexact else None,
    )


class Models:
    """The model of each callable, by the catalogue and by further rows."""

    def __init__(self, further: Mapping[str, str]) -> None:
        self._catalogue = Catalogue(further)
        self._models: dict[tuple[object, ...], Model] = {}  # the engine borrows these

    def _goes_by_class(self, names: list[str]) -> bool:
        """Whether it is an `__init__` with no row of its own."""
        return names[0].endswith(".__init__") and not any(name in self._catalogue for name in names)

    def row(self, callee: object) -> Row:
        """Return what a callable does."""
        names = list(names_of(callee))
        if self._goes_by_class(names):
            row = self._catalogue.find([name.removesuffix(".__init__") for name in names])
            row = row and row.as_initializer()
        else:
            row = self._catalogue.find(names)
        parameters = parameters_of(callee)
        # NumPy takes `out` by position too, and an array to change by name.
        documented = documented_parameters(callee) if names[0].startswith("numpy.") and not parameters else ()
        row = (row or _UNKNOWN).for_parameters(parameters or documented)
        return row.prying() if parameters or self._catalogue.is_further(names) else row

    def has_row(self, function: FunctionType) -> bool:
        """Whether a library's Python function is followed by a row, and so is not traced."""
        names = list(names_of(function))
        owner = names[-1].rpartition(".")[0] if "." in function.__code__.co_qualname else ""
        return self._catalogue.models(names, owner)

    def has_rows(self, cls: type) -> bool:
        return self._catalogue.models([f"{type_name(cls)}.*"], type_name(cls))

    def of(self, callee: object) -> Model:
        """Return the model of a callable."""
        names = list(names_of(callee))
        identity = (*names, parameters_of(callee))
        if identity not in self._models:
            model = model_of_row(self.row(callee), names[0].removeprefix("builtins."), self._goes_by_class(names))
            self._models.setdefault(identity, model)
        return self._models[identity]

    def of_instruction(self, name: str) -> Model:
        """Return the model of something that the interpreter does itself."""
        if (name,) not in self._models:
            row = self._catalogue.find([f"instruction.{name}"])
            assert row is not None, name
            self._models.setdefault((name,), model_of_row(row, name))
        return self._models[name,]
