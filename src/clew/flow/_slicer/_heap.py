"""The fields of abstract objects, their exceptions, and what becomes of them outside the project.

Code from outside the project is one unit, the library, unless the catalogue knows it. An object that is handed to
the library escapes: from then on the library may read it, change it and call it, and `WORLD` may stand for it.

That suits a program, whose whole run is known. A module that is sliced *as a library* is run by callers that may do
anything in between, so the state of other libraries is one of its inputs. There an object is *lent* instead: only the
call that is given it, and later uses of that call's result, may touch it.
"""

import ast
import enum
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from clew.flow._slicer._project import Project
from clew.flow._slicer._routine import Activation, Routine
from clew.flow._slicer._store import GIVEN_UP, Limits, Link, Store, Task, Unit
from clew.flow._slicer._things import INPUT, NOTHING, SHARED, WORLD, Arguments, Name, Sort, Thing, Things

_MANGLED = re.compile(r"_[^_]\w*?(?=__\w*[^_]_?$)")


class Slot(Name):
    """The cells of an object or a function, besides one for each attribute or constant key."""

    ANY = enum.auto()  # what is stored under a name or a key that is not known
    ALL = enum.auto()  # what is stored under any
    NAMED = enum.auto()  # of a container: what is stored under any constant key
    ASSIGNED = enum.auto()  # with a name: a module's global, as other modules assign it
    BASES = enum.auto()  # of a module: what it imports `*` from
    SUBCLASSES = enum.auto()
    INSTANCES = enum.auto()  # of a class: those that an importer can get at
    POSITION = enum.auto()  # of an opaque object: how far it has been iterated over
    LENT = enum.auto()  # of an opaque object: the callbacks and iterators that any use of it may run
    OUTSIDE = enum.auto()  # of a class: its bases from outside. Of an instance: what those keep
    DISTURBED = enum.auto()  # of an activation: other libraries' state, as it and its callees change it
    SEEN = enum.auto()  # the same, with what its callers do
    RECORD = enum.auto()  # not empty if instances keep their arguments and show them: a dataclass or an exception
    CALLS = enum.auto()  # of a function: not empty if it is memoised, so that any call may decide a later one
    ARGUMENT = enum.auto()
    RETURN = enum.auto()
    SENT = enum.auto()
    RAISED = enum.auto()  # of an activation: the exceptions from it and its callees
    MODULES = enum.auto()  # of the program: those of the project that it has imported
    VARIABLES = enum.auto()  # of a program that looks into frames: all that its functions' variables hold


class Setting(NamedTuple):
    """How the first module is run."""

    runs_as_main: bool
    """Whether it is a script, and is not imported."""
    entry: ast.AST | None
    """The function that an importer calls last, if the module is sliced as a library."""
    limits: Limits


class Computed(NamedTuple):
    """Where the object is made that stands for all that a function reads from files, or computes from inputs."""

    routine: Routine | None
    is_earlier: bool


def union(groups: Iterable[Things]) -> set[Thing]:
    return set().union(*groups)


def select(things: Things, sort: Sort) -> list[Thing]:
    return [thing for thing in things if thing.sort is sort]


def is_code(thing: Thing) -> bool:
    """Say whether an object is a function or an iterator, which whoever holds it may run."""
    return thing.sort in (Sort.FUNCTION, Sort.METHOD) or (thing.sort is Sort.CONTAINER and bool(thing.detail))


def as_keys(keys: Things) -> Things:
    """Return the keys that are worth keeping. An input that can be hashed is taken not to change."""
    return {key for key in keys if key.detail is not INPUT}


class Heap(ABC):
    def __init__(self, project: Project, setting: Setting) -> None:
        self.project, self.survey, self.setting = project, project.survey, setting
        self.as_library = as_library = bool(setting.entry) and not setting.limits.gives_up
        """Whether objects are lent. Giving up on instances needs the library unit."""
        self.is_earlier = False
        """Whether an importer's earlier calls are being interpreted."""
        self.store = Store(setting.limits, self.survey.statements)
        self.site: Any = None
        """The syntax that is being evaluated. New objects are named after it."""
        self.library = Unit(catches=True)
        self.hooks = set(map(unmangled, self.survey.members))
        """The names that the project's classes define: only through these can reading an object run its code."""
        self.foreign: set[Thing] = set()
        """The instances that an importer makes."""
        self._raising: dict[Hashable, None] = {}
        self._sees_all_raised = False
        self.escaped: set[Thing] = {WORLD}
        # What the library gives depends on all that has been done with it.
        self.store.schedule([Task(self.library, lambda: self.store.write(WORLD, self.store.read(self.library)))])
        if not as_library:
            self.store.schedule([Task(self.library, lambda: self.escape(self.store.peek((None, Slot.RAISED))))])
            self.store.schedule([Task(self.library, lambda: self.escape(self.store.peek(GIVEN_UP)))])

    @abstractmethod
    def call(self, callees: Things, arguments: Arguments) -> Things:
        """Call objects."""

    @abstractmethod
    def special(self, receiver: Thing, name: str, arguments: Arguments) -> Things:
        """Call a special method of an instance or a class, if it has one."""

    @property
    def unit(self) -> Unit:
        return self.store.unit

    def run(self, callee: Unit) -> None:
        """Note that the current unit sets another running."""
        unit = self.unit
        if callee not in unit.callees:
            unit.callees[callee] = None
            self.store.thaw(callee)
            if callee.home and callee.home is not unit.home and (unit.home or unit is self.library):
                self.store.include((callee.home, Slot.RAISED), (unit.home, Slot.RAISED))
                if self.as_library:
                    self.store.include((callee.home, Slot.DISTURBED), (unit.home, Slot.DISTURBED))
                    self.store.include((unit.home, Slot.SEEN), (callee.home, Slot.SEEN))

    # Fields

    def get(self, owner: Thing, name: Hashable = None) -> Things:
        """Read the field `name`, or all of them."""
        if name is None:
            return self.store.read((owner, Slot.ALL))
        return self.store.read((owner, unmangled(name))) | self.store.read((owner, Slot.ANY))

    def put(self, owner: Thing, things: Things = NOTHING, name: Hashable = None) -> None:
        """Write the field `name`, or any of them."""
        if owner.sort is Sort.OPAQUE and things:
            self._hand_over(owner, things)
            things = things & {WORLD} if not self.as_library else NOTHING
        self.store.write((owner, Slot.ANY if name is None else unmangled(name)), things)
        self.store.write((owner, Slot.ALL), things)
        if name is not None and owner.sort is Sort.CONTAINER:
            self.store.add((owner, Slot.NAMED), things)

    def put_keys(self, owner: Thing, keys: Things) -> None:
        """Give a mapping keys, which no subscript returns."""
        if owner.sort is Sort.CONTAINER:
            self.store.write((owner, Slot.ALL), as_keys(keys))
        else:
            self.put(owner, as_keys(keys))

    def container(self, things: Things = NOTHING, *, lazy: bool = False, part: str = "") -> Thing:
        """Make a container. A lazy one runs the current unit again whenever it is read."""
        made = self.store.thing(Sort.CONTAINER, (self.site, part, self.unit.home), self.unit if lazy else None)
        self.fill(made, things)
        return made

    def fill(self, made: Thing, things: Things, name: Hashable = None) -> None:
        """Give a new container its items. That is no write: whatever reads it depends on its making already."""
        for slot in (Slot.ALL, Slot.ANY) if name is None else (Slot.ALL, Slot.NAMED, name):
            self.store.add((made, slot), things)

    def namespace(self, owner: Thing) -> Things:
        """Return an object's `__dict__`. It is two containers, or each attribute would flow to all the others."""
        read, written = both = [self.store.thing(Sort.CONTAINER, (owner, part)) for part in ("read", "written")]
        self.store.pinned.update(both)
        for slot in (Slot.ANY, Slot.ALL):
            self.store.include((owner, Slot.ALL), (read, slot))
            self.store.include((written, Slot.ALL), (owner, slot))
        return set(both)

    def items(self, container: Thing, key: Hashable = None) -> Things:
        if container.detail:
            self.run(container.detail)
            self.put(container)
        return self.get(container, key)

    def values_in(self, container: Thing, key: Hashable = None) -> Things:
        """Return what a subscript may give, which leaves out a mapping's keys."""
        found = self.items(container, key)
        if key is not None:
            return found
        return self.store.peek((container, Slot.ANY)) | self.store.peek((container, Slot.NAMED))

    def contents(self, things: Things) -> None:
        """Read everything that `things` hold, and run none of their code."""
        self.unit.reads.update(dict.fromkeys((thing, Link.FAR) for thing in things))

    # The library

    def consult(self, hooks: Iterable[str]) -> Things:
        """Look at an object from outside, by an operation that changes nothing unless it runs one of `hooks`."""
        if self.as_library:
            self.store.read((self.unit.home, Slot.SEEN))
        elif not self.hooks.isdisjoint(hooks):
            return self.escape(NOTHING)
        else:
            self.store.read(WORLD)
        return {WORLD}

    def disturb(self) -> None:
        """Change the state of libraries."""
        self.store.write((self.unit.home, Slot.DISTURBED) if self.as_library else self.library, is_known=False)

    def escape(self, things: Things) -> Things:
        """Run code from outside, and hand it `things`."""
        if self.as_library:
            return self.lend(self.shared(), things)
        if self.unit is not self.library:
            self.run(self.library)
            self.disturb()
            self.raise_in(self.unit.home, {WORLD})
            for given in things:  # An input is only lent: later calls are taken to leave it alone.
                if given.detail is INPUT:
                    self.put(given)
        if new := things - self.escaped:
            self.escaped.update(new)
            self.store.absorbed.update(select(new, Sort.INSTANCE))
            self.store.schedule(Task(self.library, partial(self._exercise, thing)) for thing in new)
        return self.consult(())

    def _exercise(self, thing: Thing) -> None:
        """Do everything that the library might do to an object."""
        self.site = None
        held = set(self.get(thing))
        if thing.sort not in (Sort.METHOD, Sort.WRAPPER, Sort.SUPER, Sort.LIBRARY) and thing.detail is not INPUT:
            self.put(thing, {WORLD})
        match thing.sort:
            case Sort.CLASS:
                held |= self.store.read((thing, Slot.BASES))
            case Sort.CONTAINER if thing.detail:
                self.store.write((thing, Slot.SENT), {WORLD})
                self.raise_in(thing.detail.home, {WORLD})
                held |= self.items(thing) | self.store.read((thing, Slot.RETURN))
            case Sort.FUNCTION:
                held |= self.call({thing}, Arguments.of(spread={WORLD}))
        self.escape(held | {part for part in (thing.site, thing.detail) if isinstance(part, Thing)})

    # Opaque objects. One stands for all that is put in it, which therefore spreads no further.

    def shared(self) -> Thing:
        """Return the one object for all that the current activation gets from the library that it is calling."""
        home = self.unit.home
        return self.store.thing(Sort.OPAQUE, (home, home and home.routine.module.library_of(self.site)), SHARED)

    def computed(self) -> Thing:
        return self.store.thing(
            Sort.OPAQUE, Computed(self.unit.home and self.unit.home.routine, self.is_earlier), INPUT
        )

    def opaque(self, kind: str | None) -> Thing:
        """Make an object of unknown type, which is no other."""
        return self.store.thing(Sort.OPAQUE, (self.site, self.unit.home), kind)

    def parts(self, opaque: Thing) -> Things:
        """Return whatever may be got from an opaque object."""
        return {opaque, *self.get(opaque)}

    def lend(self, opaque: Thing, given: Things, is_receiver: bool = False, is_called: bool = False) -> Things:
        """Run code that may use and change an opaque object, and what it is given now or has been before."""
        (self.put if is_receiver else self.expose)(opaque)
        self.store.read((opaque, Slot.POSITION))
        if opaque.detail is SHARED:
            self.disturb()
            self.consult(())
        self.store.write((opaque, Slot.DISTURBED), is_known=False)
        if WORLD in given and not self.as_library:
            self.escape({opaque})
        for thing in self._hand_over(opaque, {thing for thing in given if thing.sort is not Sort.OPAQUE}):
            if thing in given and thing.sort is Sort.CONTAINER:
                self.put(thing, {opaque})
            else:
                self.expose(thing)
        for instance in select(given, Sort.INSTANCE):
            for name in ("__call__", "__iter__", "__next__", "__repr__", "__str__"):
                self.special(instance, name, Arguments.of(spread={opaque}))
        for thing in select(given, Sort.OPAQUE):  # Its callbacks are not kept, or all that meet would be one.
            self.get(thing)
            self.expose(thing)
            self._tie(opaque, thing)
        return self.run_lent(opaque, is_called)

    def expose(self, thing: Thing) -> None:
        """Note that unknown code has the chance to change an object."""
        for slot in (Slot.ANY, Slot.ALL):
            self.store.write((thing, slot), is_known=False)

    def run_lent(self, opaque: Thing, is_called: bool = False) -> Things:
        """Run the callbacks and iterators that an opaque object holds. One that is called may be a wrapper of them."""
        if not (lent := self.store.read((opaque, Slot.LENT))):
            return self.parts(opaque)
        for iterator in select(lent, Sort.CONTAINER):
            self.items(iterator)
            self._hand_over(opaque, self.store.read((iterator, Slot.RETURN)))
        self.unit.catches |= any(thing.site == "swallows" for thing in select(lent, Sort.LIBRARY))
        callbacks = {thing for thing in lent if thing.sort in (Sort.FUNCTION, Sort.METHOD)}
        results = self.call(callbacks, Arguments(spread=frozenset([opaque]), giver=opaque))
        kept = NOTHING if is_called else {one for one in results if one.sort in (Sort.CONTAINER, Sort.OPAQUE)}
        self._hand_over(opaque, kept)
        return self.parts(opaque) | (results - kept)

    def _hand_over(self, opaque: Thing, given: Things) -> list[Thing]:
        """Let an opaque object stand for some others from now on. Return those among them that can be changed."""
        self.contents(given)
        seen, stack, changeable = set(given), list(given), []
        while stack:
            thing = stack.pop()
            is_container = thing.sort is Sort.CONTAINER
            if thing.sort is Sort.METHOD and thing.detail.sort is Sort.OPAQUE:
                # Calling it would lend again, and a chain of such objects may be of any length.
                self.put(thing.detail)
                self._tie(opaque, thing.detail)
                self.store.include((thing.detail, Slot.LENT), (opaque, Slot.LENT))
            elif is_code(thing) or thing.site == "swallows":
                self.store.write((opaque, Slot.LENT), {thing})
            if is_container:
                held = self.store.peek((thing, Slot.ALL))
                stack += held - seen
                seen |= held
            elif thing.sort is Sort.SUPER:
                stack.append(thing.detail)
            if is_container or thing.sort is Sort.INSTANCE or (thing.sort is Sort.OPAQUE and thing in given):
                changeable.append(thing)
                self._tie(opaque, thing)
        return changeable

    def _tie(self, opaque: Thing, held: Thing) -> None:
        """Make a change to either object count as one to the other."""
        self.store.depend((opaque, Slot.ALL), (held, Slot.ALL))
        self.store.depend((held, Slot.ALL), (opaque, Slot.ALL))
        self.store.depend((held, Slot.ANY), (opaque, Slot.ALL))

    # Exceptions

    def raise_in(self, activation: Activation | None, exceptions: Things) -> None:
        key = (activation, Slot.RAISED)
        if activation:
            self._raising[key] = None
            if self._sees_all_raised:
                self.store.include(key, Slot.RAISED)
        self.store.write(key, exceptions)

    def raised(self) -> Things:
        """Return the exceptions that the current activation may catch, with one for those that Python itself raises."""
        self.raise_in(self.unit.home, {self.store.thing(Sort.INSTANCE, self.unit.home)})
        return self.store.peek((self.unit.home, Slot.RAISED))

    def all_raised(self) -> Things:
        if not self._sees_all_raised:  # Few programs ask, and the crowd in this cell would be merged.
            self._sees_all_raised = True
            for key in self._raising:
                self.store.include(key, Slot.RAISED)
        return self.store.peek(Slot.RAISED)


@lru_cache(1 << 12, typed=True)
def unmangled(name: Any) -> Any:
    """Give `__x` and `_C__x` one field."""
    prefix = _MANGLED.match(name) if isinstance(name, str) else None
    return name[prefix.end() :] if prefix else name
