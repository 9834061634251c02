"""Objects from outside the project: what they are called, and what the catalogue's rows say that calls of them do."""

import ast
import collections
import re
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from clew.catalogue import CHANGING, EFFECTS, Catalogue, Row, entries, parse_row
from clew.catalogue.static import static_table
from clew.flow._slicer._heap import Setting, Slot, is_code, select, union
from clew.flow._slicer._operators import COMPARING, CONVERTING, EQUATING, SHOWING, Operators
from clew.flow._slicer._project import Module, Project
from clew.flow._slicer._routine import Activation
from clew.flow._slicer._things import INPUT, NOTHING, SHARED, WORLD, Arguments, Sort, Thing, Things

_CONTAINERS = (
    list,
    dict,
    set,
    collections.deque,
    collections.Counter,
    collections.OrderedDict,
    collections.defaultdict,
)
_ITERATORS: tuple[type, ...] = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType, type(iter([])))
_VALUES = (str, bytes, int, float, re.Pattern, re.Match)
_CONTAINER_ATTRIBUTES = {name for cls in _CONTAINERS + _ITERATORS for name in dir(cls)} | {"__enter__", "__exit__"}
_VALUE_METHODS = {name for cls in _VALUES for name in dir(cls) if name[0] != "_" and callable(getattr(cls, name))}
_ESCAPING = CHANGING | EFFECTS["CALLS"] | EFFECTS["KEEPS"]
_READING = (*SHOWING, *CONVERTING, *COMPARING, "__fspath__")
_QUERIES = {"_asdict", "_replace", "getvalue"}
_UNLISTED = parse_row("value")


Model = Callable[["Machine", Arguments], Things | None]


class Machine(Operators):
    """Every operation on abstract objects. It is given the models, and a way to have a body interpreted."""

    def __init__(
        self,
        project: Project,
        setting: Setting,
        models: Mapping[str, Model],
        interpret: Callable[["Machine", Activation], object],
    ) -> None:
        super().__init__(project, setting)
        self.table = static_table()
        self._models, self._interpret = models, interpret

    def interpret(self, activation: Activation) -> None:
        self._interpret(self, activation)

    def run_model(self, name: str, arguments: Arguments) -> Things:
        return self._models[name](self, arguments) or NOTHING

    # Names

    def module(self, module: Module) -> Thing:
        return self.store.thing(Sort.MODULE, module)

    def imported(self, dotted: str) -> Things:
        """Return the library's object that has a dotted name."""
        module, *names = dotted.split(".")
        is_known = module in sys.stdlib_module_names or module in self.table.prefixes
        things: Things = {self.store.thing(Sort.LIBRARY, module) if is_known else WORLD}
        for name in names:
            things = union(self._member(thing, name) for thing in things)
        return things

    def _member(self, owner: Thing, name: str) -> Things:
        if owner is WORLD:
            return {WORLD}
        entry = self.table.find(dotted := f"{owner.site}.{name}") or ""
        if not entry and dotted[0] == "_" and owner.site in sys.stdlib_module_names and self.table.find(dotted[1:]):
            return self.imported(dotted[1:])  # It is the C half of that module.
        if entry.startswith("is "):
            return self.imported(entry.removeprefix("is "))
        if entry.startswith("holds "):
            return self.run_model(entry.removeprefix("holds "), Arguments())
        if entry == "constant" or (self.table.find(owner.site) == "plain" and owner.site not in self.table.prefixes):
            return NOTHING
        # A module's classes and constants are not rebound, and it is calls that change what they refer to.
        is_fixed = name[0].isupper() and "." not in owner.site
        has_row = self.as_library and "." not in owner.site and owner.site != "sys" and _row(dotted) is not _UNLISTED
        known = entry or is_fixed or has_row or dotted in self.table.prefixes
        return {self.store.thing(Sort.LIBRARY, dotted) if known else WORLD}

    def modelled(self, model: str) -> Thing:
        return self.store.thing(Sort.LIBRARY, "<function>", model)

    def is_abstract(self, base: Thing) -> bool:
        return base.sort is Sort.LIBRARY and self.table.find(base.site) == "abstract"

    def is_mixin(self, base: Thing) -> bool:
        return base.sort is Sort.LIBRARY and (
            base.site.startswith("builtins.") or self.table.find(base.site) == "mixin"
        )

    def is_empty(self, base: Thing) -> bool:
        return base.sort is Sort.LIBRARY and (
            base.site == "builtins.object" or self.table.find(base.site) in ("empty", "abstract")
        )

    def inherit(self, cls: Thing, bases: Things) -> None:
        """Give a class its bases. One from outside may do anything with the class, unless it is known to be empty."""
        self.store.write((cls, Slot.BASES), bases)
        for base in bases:
            self.store.write((base, Slot.SUBCLASSES), {cls})
            if base.sort is Sort.CLASS or self.is_empty(base):
                continue
            if base.sort is Sort.LIBRARY and self.table.find(base.site) in ("as exception", "as group"):
                self.store.write((cls, Slot.RECORD), {cls})
            elif self.as_library:
                self.store.write((cls, Slot.OUTSIDE), {base})
                if any(isinstance(statement, ast.AnnAssign) for statement in cls.site.body):
                    self.store.write((cls, Slot.RECORD), {cls})
            else:
                self.escape({cls})

    def string_method(self, name: str) -> Things:
        """Return the method of a string or a pattern that an attribute may be, if it has effects to model."""
        dotted = _methods(_VALUES).get(name)
        return {self.store.thing(Sort.LIBRARY, dotted)} if dotted else NOTHING

    def container_method(self, name: str) -> Thing:
        return self.store.thing(Sort.LIBRARY, _methods(_CONTAINERS + _ITERATORS)[name])

    def load_method(self, owners: Things, name: str, is_called: bool) -> Things:
        """Load an attribute. Where it may be a method of an opaque object, keep its name, which tells what it does."""
        if not (is_called or name in _methods(_CONTAINERS)):
            return self.load(owners, name) | self.string_method(name)
        opaque = set(select(owners, Sort.OPAQUE))
        found = self.load(owners - opaque if is_called else owners, name)
        inherited = {one for one in select(found, Sort.OPAQUE) if isinstance(one.site, Thing)}
        methods = {self.store.thing(Sort.METHOD, name, owner) for owner in opaque | inherited}
        return found | methods | self.string_method(name)

    def library_attribute(self, owner: Thing, name: str | None) -> Things:
        if owner.sort is Sort.OPAQUE:
            return self.parts(owner)
        if owner.sort is Sort.CONTAINER:
            if name in _methods(_CONTAINERS + _ITERATORS):
                return {self.store.thing(Sort.METHOD, name, owner)}
            return self.escape({owner}) if name is None or name in _CONTAINER_ATTRIBUTES else NOTHING
        if name == "__name__":
            return NOTHING
        if name == "__new__" and owner.site.startswith("builtins.") and owner.site != "builtins.type":
            return {self.modelled("new")}
        if name == "__setattr__" and owner.site == "builtins.object":
            return {self.modelled("setattr")}
        if name is None or name.startswith("__"):
            return self.consult(())
        found = self._member(owner, name)
        return self.get(owner, name) | found | (self.consult(()) if WORLD in found else NOTHING)

    # Calls

    def call_library(self, callee: Thing, arguments: Arguments) -> Things:
        if callee.sort is Sort.LIBRARY:
            return (
                self.run_model(callee.detail, arguments) if callee.detail else self._call_named(callee.site, arguments)
            )
        if callee.sort is Sort.OPAQUE:
            return self.lend(callee, arguments.all(), is_called=True)
        name, receiver = callee.site, callee.detail
        match receiver.sort:
            case Sort.OPAQUE:
                return self._call_method(receiver, name, arguments)
            case Sort.WRAPPER:
                self.put(receiver, arguments.all(), name)
                return {receiver}
            case Sort.INSTANCE:
                self.keep(receiver, arguments)
        return NOTHING

    def _call_named(self, dotted: str, arguments: Arguments) -> Things:
        kind, _, detail = (self.table.find(dotted) or "unknown").partition(" ")
        row = _row(dotted)
        if kind == "unknown" and self.as_library and row is not _UNLISTED:
            return self._call_by_row(row, arguments)
        if kind in ("unknown", "swallows"):
            return self.escape(
                arguments.all() | ({self.store.thing(Sort.LIBRARY, kind)} if kind == "swallows" else set())
            )
        is_exposed = self.survey.captures_output or any(
            one.sort in (Sort.INSTANCE, Sort.WORLD) for one in arguments.all()
        )
        if kind == "opaque" and is_exposed:
            return self.escape(arguments.all())
        if kind == "asks":  # An instance among the answers is one of a subclass of `str` or `int`.
            return set(select(self.observe(arguments.all(), tuple(detail.split())), Sort.INSTANCE))
        if kind in ("as", "exits"):
            for things, effects in _effects(row, arguments):
                if effects & CHANGING:
                    self._change({thing for thing in things if thing.sort is not Sort.INSTANCE})
            return self.run_model(detail or "exit", arguments)
        self._follow(row, arguments)
        if kind in ("fresh", "stream"):
            return {self.container(lazy=kind == "stream")}
        if kind == "opaque":
            return {self.opaque(None)}
        return {self.store.thing(Sort.LIBRARY, detail)} if kind == "a" else NOTHING

    def _call_by_row(self, row: Row, arguments: Arguments) -> Things:
        """Call a function of which only the row is known. Its result may hold whatever the row does not just read."""
        self._follow(row, arguments)
        shares = row.reads or row.writes or row.plan or row.assumption
        callbacks = set(filter(is_code, arguments.all()))
        is_own = not shares or row.plan == "opens_file"
        made = self.opaque(SHARED if shares else INPUT) if is_own else self.shared()
        for things, effects in _effects(row, arguments):
            if not _only_reads(effects):
                self.put(made, things)
        if callbacks:
            self.lend(made, callbacks)
        return {made}

    def _follow(self, row: Row, arguments: Arguments, methods: tuple[str, ...] = _READING) -> None:
        """Do what a row says, for a call that keeps no argument."""
        for things, effects in _effects(row, arguments):
            if effects & EFFECTS["CALLS"]:
                things = things | self.call(things, Arguments.of(spread=arguments.all()))
            if effects & CHANGING:
                self._change(things)
            if effects & EFFECTS["ALL"] == EFFECTS["ALL"]:
                self.contents(things)
            self.observe(things | self.members(things), methods)
        if row.writes or row.assumption or (row.plan and not row.plan.startswith(("reads_", "finds_"))):
            self.disturb()
        if row.reads or row.plan:
            self.consult(())

    def _change(self, things: Things) -> None:
        for thing in things:
            if thing.sort in (Sort.CONTAINER, Sort.OPAQUE):
                self.put(thing)
            elif thing.sort in (Sort.WORLD, Sort.INSTANCE):
                self.escape({thing})

    # Opaque objects

    def _call_method(self, receiver: Thing, name: str, arguments: Arguments) -> Things:
        """A method is taken to do what those of its name do, in built-in types or in the project."""
        self.get(receiver)
        dotted = _methods(_CONTAINERS).get(name) if receiver.detail else None
        if dotted and (name != "get" or arguments.positional):  # That of a queue takes no key.
            row, methods = _row(dotted), COMPARING if name == "sort" else EQUATING
            self._follow(row._replace(positional=(0, *row.positional[1:])), arguments.after(), methods)
            if row.positional[0] & CHANGING:
                self.put(receiver, arguments.all())
            return {receiver} | (arguments.all(1) if name in ("get", "pop", "setdefault") else NOTHING)
        if name in _VALUE_METHODS:
            self.observe(arguments.all(), EQUATING)
            if self.store.peek((receiver, Slot.LENT)):  # A thread has a `start` and a `join` too.
                self.lend(receiver, NOTHING)
            return NOTHING if receiver.detail else {receiver}
        kind = _kinds_of_method().get(name)
        if kind == "locks" or (kind and receiver.detail):
            return self._use_handle(receiver, kind, arguments)
        if name in _reading_methods():
            self.observe(arguments.all() | self.members(arguments.all()), SHOWING)
            return self.lend(receiver, NOTHING, is_receiver=True)
        return self.lend(
            receiver, arguments.all(), is_receiver=name not in _QUERIES and name not in self.survey.queries
        )

    def _use_handle(self, handle: Thing, kind: str, arguments: Arguments) -> Things:
        """The state of a file, a socket or a lock lies outside the program. What earlier calls do to it is an input."""
        kept = {
            one for one in arguments.all() if one.sort in (Sort.FUNCTION, Sort.METHOD, Sort.INSTANCE) and one.detail
        }
        if kind == "touches":
            self.disturb()
            self.consult(())
        if kind in ("transfers", "touches"):
            self.observe(arguments.all() | self.members(arguments.all()), SHOWING)
        parts = self.lend(handle, kept, is_receiver=bool(kept))  # If it is given code, it is no such thing after all.
        return parts if kind == "connects" or kept else {self.computed()}


def _only_reads(effects: int) -> bool:
    return effects & EFFECTS["VALUE"] == EFFECTS["VALUE"] and not effects & _ESCAPING


def _effects(row: Row, arguments: Arguments) -> Iterator[tuple[Things, int]]:
    """Yield each argument with what a call does to it."""
    for place, things in enumerate(arguments.positional):
        yield things, row.positional[min(place, len(row.positional) - 1)]
    for name, things in arguments.keywords:
        yield things, row.keywords.get(name, row.other_keywords)
    for effects in {*row.positional, *row.keywords.values()} if arguments.spread else ():
        yield arguments.spread, effects


_catalogue = cache(Catalogue)


@cache
def _row(dotted: str) -> Row:
    """Rows go by where a function is defined, which is often a module of the same name with an underscore."""
    return _catalogue().find([dotted, f"_{dotted}"]) or _UNLISTED


@cache
def _methods(classes: tuple[type, ...]) -> dict[str, str]:
    """Return by name the entries for the methods of some classes, apart from those that return plain values."""
    owners = {f"{cls.__module__}.{cls.__name__}" for cls in classes}
    owners |= {"types.GeneratorType"} if types.GeneratorType in classes else set()
    named = ((dotted.rpartition("."), text) for dotted, text in static_table().texts.items())
    return {name: f"{owner}.{name}" for (owner, _, name), text in named if owner in owners and text != "plain"}


@cache
def _kinds_of_method() -> dict[str, str]:
    kinds = ("transfers", "connects", "locks", "touches")
    return {dotted.rpartition(".")[2]: text for dotted, text in static_table().texts.items() if text in kinds}


@cache
def _reading_methods() -> set[str]:
    """Return the methods, such as `write`, that only read their arguments in every class for which they have a row."""
    verdicts: dict[str, bool] = {}
    for entry in (entry for name in ("system", "values") for entry in entries(name)):
        row = parse_row(entry.text)
        reads = all(map(_only_reads, row.positional[1:]))
        if any(part[0].isupper() for prefix in entry.prefixes for part in prefix.split(".")[1:]):
            verdicts |= {name: reads and verdicts.get(name, True) for name in entry.names}
    return {name for name, reads in verdicts.items() if reads} - _CONTAINER_ATTRIBUTES
