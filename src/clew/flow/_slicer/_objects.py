"""Python's protocols on abstract objects: fields, attributes and calls.

Code from outside the file is one unit, the library, unless `_library` has a model of it. An object that is handed to
the library escapes: from then on the library may read it, change it and call it, and `WORLD` may stand for it.
"""

import ast
import enum
import re
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import partial, wraps
from typing import Any, TypeVar, cast

from clew.flow._slicer._store import NOTHING, WORLD, Arguments, Link, Sort, Store, Task, Thing, Things, Unit
from clew.flow._syntax import parameters

_Method = TypeVar("_Method", bound=Callable[..., Things])


class Slot(enum.Enum):
    """The cells of an object or a function, besides one for each attribute or constant key."""

    ANY = enum.auto()  # what is stored under a name or a key that is not known
    ALL = enum.auto()  # what is stored under any
    BASES = enum.auto()
    RECORD = enum.auto()  # not empty if instances keep their arguments and show them: a dataclass or an exception
    ARGUMENT = enum.auto()
    RETURN = enum.auto()
    SENT = enum.auto()
    RAISED = enum.auto()  # one cell for every exception


_BUILT_IN_TYPES = (type, types.FunctionType, types.MethodType, property, BaseExceptionGroup, list, set)
# Attributes that the interpreter supplies, and through which anything might be done to their owner.
_BACK_DOORS = {name for cls in _BUILT_IN_TYPES for name in dir(cls) if name.startswith("__")}
_BACK_DOORS |= {"mro", "add_note", "with_traceback", "fget", "fset", "fdel"}
_BACK_DOORS -= {"__class__", "__doc__", "__init__", "__init_subclass__", "__module__", "__name__", "__qualname__"}
_BACK_DOORS -= {"__add__", "__call__", "__contains__", "__getitem__", "__iter__", "__len__", "__setitem__"}
_MANGLED = re.compile(r"_[^_]\w*?(?=__\w*[^_]_?$)")


def once(method: _Method) -> _Method:
    """Do each operation once in a task. That also ends the cycles, such as an object that is its own `__call__`."""

    @wraps(method)
    def memoised(self: "Objects", *arguments: Hashable) -> Things:
        memo, key = self.store.memo, (method, self.site, *arguments)
        if key not in memo:
            memo[key] = NOTHING
            memo[key] = method(self, *arguments)
        return memo[key]

    return cast(_Method, memoised)


def union(groups: Iterable[Things]) -> set[Thing]:
    return set().union(*groups)


def select(things: Things, sort: Sort) -> list[Thing]:
    return [thing for thing in things if thing.sort is sort]


class Objects(ABC):
    """What a statement can do to any object."""

    def __init__(self, hooks: set[str]) -> None:
        self.store = Store()
        self.site: Any = None
        """The syntax that is being evaluated. New objects are named after it."""
        self.library = Unit(catches=True)
        self.hooks = set(map(_unmangled, hooks))
        """The names that the file's classes define: only through these can reading an object run the file's code."""
        self.escaped: set[Thing] = {WORLD}
        # What the library gives depends on all that has been done with it.
        self.store.schedule([Task(self.library, lambda: self.store.write(WORLD, self.store.read(self.library)))])

    @abstractmethod
    def enter(self, definition: ast.AST) -> Thing | None:
        """Set a body running. Return its generator or coroutine, if it makes one."""

    @abstractmethod
    def call_library(self, callee: Thing, arguments: Arguments) -> Things:
        """Call a modelled function, or a method of a container."""

    @abstractmethod
    def library_attribute(self, owner: Thing, name: str | None) -> Things:
        """Load an attribute of a container, or of a module or class from outside the file."""

    @property
    def unit(self) -> Unit:
        return self.store.task.unit

    # Fields

    def get(self, owner: Thing, name: Hashable = None) -> Things:
        """Read the field `name`, or all of them."""
        if name is None:
            return self.store.read((owner, Slot.ALL))
        return self.store.read((owner, _unmangled(name))) | self.store.read((owner, Slot.ANY))

    def put(self, owner: Thing, things: Things = NOTHING, name: Hashable = None) -> None:
        """Write the field `name`, or any of them."""
        self.store.write((owner, Slot.ANY if name is None else _unmangled(name)), things)
        self.store.write((owner, Slot.ALL), things)

    def container(self, things: Things = NOTHING, *, lazy: bool = False, part: str = "") -> Thing:
        """Make a container. A lazy one runs the current unit again whenever it is read."""
        made = self.store.thing(Sort.CONTAINER, (self.site, part), self.unit if lazy else None)
        self.put(made, things)
        return made

    def items(self, container: Thing, key: Hashable = None) -> Things:
        if container.detail:
            self.unit.callees[container.detail] = None
            self.put(container)
        return self.get(container, key)

    def contents(self, things: Things) -> None:
        """Read everything that `things` hold, and run none of their code."""
        seen, stack = set(things), list(things)
        while stack:
            thing = stack.pop()
            if thing is WORLD:
                self.consult(())
            held = {thing.detail} if thing.sort is Sort.METHOD else self.get(thing)
            stack += held - seen
            seen |= held

    # The library

    def consult(self, hooks: Iterable[str]) -> Things:
        """Look at an object from outside, by an operation that changes nothing unless it runs one of `hooks`."""
        if not self.hooks.isdisjoint(hooks):
            return self.escape(NOTHING)
        self.store.read(WORLD)
        return {WORLD}

    def escape(self, things: Things) -> Things:
        """Run code from outside, and hand it `things`."""
        if self.unit is not self.library:
            self.unit.callees[self.library] = None
            self.store.write(self.library)
            self.store.write(Slot.RAISED, {WORLD})
        if new := things - self.escaped:
            self.escaped.update(new)
            self.store.absorbed.update(select(new, Sort.INSTANCE))
            self.store.schedule(Task(self.library, partial(self._exercise, thing)) for thing in new)
        return self.consult(())

    def _exercise(self, thing: Thing) -> None:
        """Do everything that the library might do to an object."""
        self.site = None
        held = set(self.get(thing))
        if thing.sort in (Sort.CLASS, Sort.INSTANCE, Sort.CONTAINER, Sort.FUNCTION):
            self.put(thing, {WORLD})
        match thing.sort:
            case Sort.CLASS:
                held |= self.store.read((thing, Slot.BASES))
            case Sort.CONTAINER if thing.detail:
                self.store.write((thing, Slot.SENT), {WORLD})
                held |= self.items(thing) | self.store.read((thing, Slot.RETURN))
            case Sort.FUNCTION:
                held |= self.call({thing}, Arguments.of(spread={WORLD})) | self.store.peek(Slot.RAISED)
        self.escape(held | {part for part in (thing.site, thing.detail) if isinstance(part, Thing)})

    # Classes and attributes

    @once
    def ancestors(self, cls: Thing) -> Things:
        """Return a class and all its bases from this file. Their order is not modelled: any may supply an attribute."""
        found, stack = {cls}, [cls]
        while stack:
            bases = set(select(self.store.read((stack.pop(), Slot.BASES)), Sort.CLASS))
            stack += bases - found
            found |= bases
        return found

    @once
    def lookup(self, cls: Thing | None, name: str | None) -> Things:
        return union(self.get(ancestor, name) for ancestor in self.ancestors(cls)) if cls else NOTHING

    def is_record(self, cls: Thing | None) -> bool:
        return not cls or bool(union(self.store.read((one, Slot.RECORD)) for one in self.ancestors(cls)))

    def bind(self, members: Things, receiver: Thing) -> Things:
        """Apply the descriptor protocol to what was found on the class of `receiver`, or on `receiver` itself."""
        cls = receiver if receiver.sort is Sort.CLASS else receiver.detail
        bound: set[Thing] = set()
        for member in members:
            if member is WORLD:
                bound |= self.escape({receiver})
            elif member.sort is Sort.FUNCTION and receiver is not cls:
                bound.add(self.store.thing(Sort.METHOD, member, receiver))
            elif member.sort is Sort.INSTANCE:
                bound |= {member} | self.special(member, "__get__", Arguments.of({receiver}, {cls}))
            elif member.sort is not Sort.WRAPPER or (member.detail == "property" and receiver is cls):
                bound.add(member)
            elif member.detail == "property":
                bound |= self.call(self.get(member, "getter"), Arguments.of({receiver}))
            elif member.detail == "staticmethod":
                bound |= self.get(member, "getter")
            else:
                bound |= {self.store.thing(Sort.METHOD, function, cls) for function in self.get(member, "getter")}
        return bound

    @once
    def special(self, receiver: Thing, name: str, arguments: Arguments) -> Things:
        """Call a special method of an instance or a class, if it has one."""
        if not (members := self.lookup(receiver if receiver.sort is Sort.CLASS else receiver.detail, name)):
            return NOTHING
        # Any other callable might set off more special methods, to any depth. The library can follow that.
        others = {member for member in members if member.sort not in (Sort.FUNCTION, Sort.WRAPPER)}
        escaped = self.escape({receiver, *others, *arguments.all()}) if others else NOTHING
        return self.call(self.bind(members - others, receiver), arguments) | escaped

    def load(self, owners: Things, name: str | None) -> Things:
        """Load an attribute. None stands for a name that is computed."""
        return union(self._load(owner, name) for owner in owners)

    @once
    def _load(self, owner: Thing, name: str | None) -> Things:
        if owner is WORLD:
            hooks = [_unmangled(name), "__get__", "__getattr__", "__getattribute__"]
            return self.consult(hooks if name else self.hooks)
        if owner.sort in (Sort.LIBRARY, Sort.CONTAINER):
            return self.library_attribute(owner, name)
        if name in ("__cause__", "__context__", "exceptions"):
            return self.raised() | self._load_plainly(owner, name) | {self.container(self.raised())}
        found = self._load_plainly(owner, name)
        from_abc = name == "register" and owner.sort is Sort.CLASS and self._is_abstract(owner)
        return found | (self.escape({owner}) if name in _BACK_DOORS or from_abc else NOTHING)

    def _is_abstract(self, cls: Thing) -> bool:
        bases = union(self.store.read((one, Slot.BASES)) for one in self.ancestors(cls))
        return any(base.site in ("abc.ABC", "typing.Protocol") for base in bases)

    def _load_plainly(self, owner: Thing, name: str | None) -> Things:
        match owner.sort:
            case Sort.INSTANCE if name == "__class__":
                return self.type_of({owner})
            case Sort.INSTANCE:
                self.unit.catches |= bool(self.lookup(owner.detail, "__getattr__"))
                hooked = [self.special(owner, hook, Arguments()) for hook in ("__getattr__", "__getattribute__")]
                return union([self.get(owner, name), self.bind(self.lookup(owner.detail, name), owner), *hooked])
            case Sort.CLASS:
                keeps = name == "__init__" and self.is_record(owner)
                return self.bind(self.lookup(owner, name), owner) | (self.escape({owner}) if keeps else NOTHING)
            case Sort.SUPER:
                receiver = owner.detail
                cls = receiver if receiver.sort is Sort.CLASS else receiver.detail
                others = (self.ancestors(cls) if cls else NOTHING) - {owner.site}
                members = union(self.get(ancestor, name) for ancestor in others)
                if receiver is cls and name == "__init_subclass__":
                    return {self.store.thing(Sort.METHOD, member, cls) for member in members}
                keeps = name == "__init__" and self.is_record(cls)
                return self.bind(members, receiver) | (
                    {self.store.thing(Sort.METHOD, name, receiver)} if keeps else set()
                )
            case Sort.WRAPPER if name in ("getter", "setter", "deleter"):
                return {self.store.thing(Sort.METHOD, name, owner)}
            case Sort.METHOD if isinstance(owner.site, Thing):
                return self.get(owner.site, name)
        return self.get(owner, name)

    def assign(self, owners: Things, name: str | None, things: Things) -> None:
        """Store or delete an attribute."""
        for owner in owners:
            if owner.sort in (Sort.WORLD, Sort.LIBRARY, Sort.CONTAINER) or name in (
                "__class__",
                "__dict__",
                "__bases__",
            ):
                self.escape({owner, *things})
            self.put(owner, things, name)
            if owner.sort is not Sort.INSTANCE:
                continue
            for hook in ("__setattr__", "__delattr__"):
                self.special(owner, hook, Arguments.of(NOTHING, things))
            for member in self.lookup(owner.detail, name):
                if member.sort is Sort.WRAPPER and member.detail == "property":
                    self.call(self.get(member, "setter") | self.get(member, "deleter"), Arguments.of({owner}, things))
                elif member.sort is Sort.INSTANCE:
                    for hook in ("__set__", "__delete__"):
                        self.special(member, hook, Arguments.of({owner}, things))

    def type_of(self, things: Things) -> Things:
        classes = {thing.detail for thing in select(things, Sort.INSTANCE) if thing.detail}
        if select(things, Sort.CONTAINER):
            classes.add(self.store.thing(Sort.LIBRARY, "builtins.dict"))
        return classes | ({WORLD} & things)

    def raised(self) -> Things:
        """Return every exception that may be raised."""
        return {self.store.thing(Sort.INSTANCE, StopIteration), *self.store.peek(Slot.RAISED)}

    # Calls

    def call(self, callees: Things, arguments: Arguments) -> Things:
        return union(self._call(callee, arguments) for callee in callees)

    @once
    def _call(self, callee: Thing, arguments: Arguments) -> Things:
        match callee.sort:
            case Sort.FUNCTION:
                self._pass(callee.site.args, arguments)
                generator = self.enter(callee.site)
                return {generator} if generator else self.store.read((callee.site, Slot.RETURN), Link.CALLEE)
            case Sort.METHOD if isinstance(callee.site, Thing) and callee.site.sort is Sort.FUNCTION:
                return self._call(callee.site, arguments.after(callee.detail))
            case Sort.METHOD if isinstance(callee.site, Thing):
                return self.escape({callee, *arguments.all()})
            case Sort.METHOD | Sort.LIBRARY:
                return self.call_library(callee, arguments)
            case Sort.CLASS:
                return self._instantiate(callee, arguments)
            case Sort.INSTANCE:
                return self.special(callee, "__call__", arguments)
            case Sort.WRAPPER if callee.detail == "staticmethod":
                return self.call(self.get(callee, "getter"), arguments)
            case Sort.WORLD:
                return self.escape(arguments.all())
        return NOTHING

    def _pass(self, signature: ast.arguments, arguments: Arguments) -> None:
        ordered = signature.posonlyargs + signature.args
        nameable = {parameter.arg for parameter in signature.args + signature.kwonlyargs}
        for position, parameter in enumerate(parameters(signature)):
            if parameter is signature.vararg:
                things = arguments.unnamed(len(ordered))
            elif parameter is signature.kwarg:
                things = arguments.spread.union(
                    *(things for name, things in arguments.keywords if name not in nameable)
                )
            elif position < min(len(ordered), len(arguments.positional)):
                things = arguments.positional[position]
            else:
                things = arguments.named(parameter.arg) | arguments.spread
            self.store.write((parameter, Slot.ARGUMENT), things)

    def _instantiate(self, cls: Thing, arguments: Arguments) -> Things:
        instance = self.store.thing(Sort.INSTANCE, self.site, cls)
        made = {instance} | self.special(cls, "__new__", arguments.after(cls))
        self.put(instance, name="__class__")
        self.special(instance, "__init__", arguments)
        if self.lookup(cls, "__del__"):
            self.escape({instance})
        if self.is_record(cls):
            values = Arguments.of(spread=arguments.all() | (defaults := self.lookup(cls, "__annotations__")))
            self.keep(instance, values)
            if WORLD in defaults:
                self.escape({instance})
            self.special(instance, "__post_init__", values)
        return made

    def keep(self, instance: Thing, arguments: Arguments) -> None:
        """Store arguments in an instance, as the constructor of a dataclass or an exception does."""
        self.put(instance, {self.container(arguments.all(), part="args")}, "args")
        self.put(instance, arguments.all())
        for cls in self.ancestors(instance.detail) if instance.detail else ():
            for statement in cls.site.body:
                if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                    self.assign({instance}, statement.target.id, arguments.all())


def _unmangled(name: Any) -> Any:
    """Give `__x` and `_C__x` one field."""
    prefix = _MANGLED.match(name) if isinstance(name, str) else None
    return name[prefix.end() :] if prefix else name
