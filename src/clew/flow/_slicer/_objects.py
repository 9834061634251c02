"""Python's protocols on abstract objects: classes and attributes."""

import ast
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import wraps
from typing import TypeVar, cast

from clew.flow._slicer._heap import Heap, Slot, select, union, unmangled
from clew.flow._slicer._things import INPUT, NOTHING, WORLD, Arguments, Sort, Thing, Things

_Method = TypeVar("_Method", bound=Callable[..., Things])


_BUILT_IN_TYPES = (type, types.FunctionType, types.MethodType, property, BaseExceptionGroup, list, set)
# Attributes that the interpreter supplies, and through which anything might be done to their owner.
_BACK_DOORS = {name for cls in _BUILT_IN_TYPES for name in dir(cls) if name.startswith("__")}
_BACK_DOORS |= {"mro", "add_note", "with_traceback", "fget", "fset", "fdel"}
_BACK_DOORS -= {"__class__", "__doc__", "__init__", "__init_subclass__", "__module__", "__name__", "__qualname__"}
_BACK_DOORS -= {"__add__", "__call__", "__contains__", "__getitem__", "__iter__", "__len__", "__setitem__"}
# What the special methods of a base class from outside are taken to do with its part of an instance.
_CHANGING = {"__init__", "__setitem__", "__delitem__", "__iadd__", "__ior__", "__next__", "__enter__", "__call__"}
_ABSTRACT = {"__getitem__", "__setitem__", "__delitem__", "__iter__", "__len__", "__missing__"}
_INHERITED = _CHANGING | {"__getitem__", "__contains__", "__len__", "__eq__", "__str__", "__int__"}


def once(method: _Method, place: str = "site") -> _Method:
    """Do each operation once in a task, at each site. That also ends cycles: an object may be its own `__call__`."""

    @wraps(method)
    def memoised(self: "Objects", *arguments: Hashable) -> Things:
        memo, key = self.store.memo, (method, getattr(self, place), *arguments)
        if key not in memo:
            memo[key] = NOTHING
            memo[key] = method(self, *arguments)
        return memo[key]

    return cast(_Method, memoised)


def once_in_unit(method: _Method) -> _Method:
    """The same, for an operation that only reads."""
    return once(method, "unit")


class Objects(Heap, ABC):
    """Looking up, binding and storing attributes."""

    @abstractmethod
    def unseen_global(self, module: Thing, name: str | None) -> Things:
        """Read a module's global as other modules may have left it."""

    @abstractmethod
    def modelled(self, model: str) -> Thing:
        """Return a function that a library has made, which has a model and no name."""

    @abstractmethod
    def is_abstract(self, base: Thing) -> bool:
        """Say whether this is a library's base class that gives its subclasses `register`."""

    @abstractmethod
    def library_attribute(self, owner: Thing, name: str | None) -> Things:
        """Load an attribute of a container, or of an opaque object, or of a library's module or class."""

    @once_in_unit
    def ancestors(self, cls: Thing) -> Things:
        """Return a class and all its bases from the project, in no order."""
        found, stack = {cls}, [cls]
        while stack:
            bases = set(select(self.store.read((stack.pop(), Slot.BASES)), Sort.CLASS))
            stack += bases - found
            found |= bases
        return found

    def lookup(self, cls: Thing | None, name: str | None) -> Things:
        """Find a class attribute. Special methods that no class names can only have been set by a computed name."""
        is_unnamed = name and name[-2:] == "__" and name not in self.hooks and name not in self.project.assigned
        return self._lookup(cls, "" if is_unnamed and name != "__annotations__" else name)

    @once_in_unit
    def _lookup(self, cls: Thing | None, name: str | None) -> Things:
        """The search goes no further than a class that is sure to have the attribute."""
        found: set[Thing] = set()
        stack = [cls] if cls else []
        seen = set(stack)
        while stack:
            found |= self.get(ancestor := stack.pop(), name)
            if not self.project.is_sure_to_define(ancestor.site, name):
                bases = set(select(self.store.read((ancestor, Slot.BASES)), Sort.CLASS))
                stack += bases - seen
                seen |= bases
        return found

    def is_record(self, cls: Thing | None) -> bool:
        return not cls or bool(union(self.store.read((one, Slot.RECORD)) for one in self.ancestors(cls)))

    def bind(self, members: Things, receiver: Thing) -> Things:
        """Apply the descriptor protocol to what was found on the class of `receiver`, or on `receiver` itself."""
        cls = receiver if receiver.sort is Sort.CLASS else receiver.detail
        bound: set[Thing] = set()
        for member in members:
            if member is WORLD:
                bound |= self.escape({receiver})
            elif member.sort is Sort.OPAQUE and self.holds_code(member):
                bound |= self.lend(member, {receiver}, is_called=True)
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

    def holds_code(self, opaque: Thing) -> bool:
        """Say whether an opaque object may be a decorated method."""
        return bool(select(self.store.peek((opaque, Slot.LENT)), Sort.FUNCTION))

    def base_part(self, receiver: Thing) -> Things:
        """Return an opaque object for the state that a base class from outside keeps in an instance, or in a class."""
        cls = receiver if receiver.sort is Sort.CLASS else receiver.detail
        if not (self.as_library and cls and any(self.store.peek((one, Slot.OUTSIDE)) for one in self.ancestors(cls))):
            return NOTHING
        part = self.store.thing(Sort.OPAQUE, receiver, INPUT)
        if receiver is cls:
            self.store.depend((part, Slot.ALL), (cls, Slot.ALL))
            return {part}
        self.store.depend((receiver, Slot.ANY), (part, Slot.DISTURBED))  # An inherited method may set attributes.
        self.store.write((part, Slot.LENT), self._overrides(receiver))
        self.store.write((receiver, Slot.OUTSIDE), {part})  # Merged instances have each other's.
        return self.store.peek((receiver, Slot.OUTSIDE))

    def _overrides(self, instance: Thing) -> Things:
        """Return the methods that a base class may call: those of a collection, and those that the project does not."""
        definitions = (node for cls in self.ancestors(instance.detail) for node in cls.site.body)
        names = (node.name for node in definitions if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        chosen = (name for name in names if name in _ABSTRACT or (name[0] != "_" and name not in self.project.loaded))
        functions = select(union(self.lookup(instance.detail, name) for name in chosen), Sort.FUNCTION)
        return {self.store.thing(Sort.METHOD, function, instance) for function in functions}

    @once
    def special(self, receiver: Thing, name: str, arguments: Arguments) -> Things:
        if not (members := self.lookup(receiver if receiver.sort is Sort.CLASS else receiver.detail, name)):
            parts = self.base_part(receiver) if name in _INHERITED else NOTHING
            for part in parts if name in _CHANGING else ():
                self.put(part, arguments.all())
            return union(self.parts(part) if name == "__init__" else self.run_lent(part) for part in parts)
        # Any other callable might set off more special methods, to any depth. The library can follow that.
        others = {member for member in members if member.sort not in (Sort.FUNCTION, Sort.WRAPPER)}
        escaped = self.escape({receiver, *others, *arguments.all()}) if others else NOTHING
        return self.call(self.bind(members - others, receiver), arguments) | escaped

    def special_of_all(self, instances: list[Thing], name: str, arguments: Arguments) -> Things:
        """Call a special method of some instances, class by class."""
        by_class: dict[Thing | None, list[Thing]] = {}
        for instance in instances:
            by_class.setdefault(instance.detail, []).append(instance)
        results: set[Thing] = set()
        for cls, group in by_class.items():
            members = self.lookup(cls, name)
            if members and all(member.sort is Sort.FUNCTION for member in members):
                results |= self.call(members, arguments.after(*group))
            elif members or (name in _INHERITED and self.base_part(group[0])):
                results |= union(self.special(instance, name, arguments) for instance in group)
        return results

    def load(self, owners: Things, name: str | None) -> Things:
        """Load an attribute. None stands for a name that is computed."""
        return union(self._load(owner, name) for owner in owners)

    @once
    def _load(self, owner: Thing, name: str | None) -> Things:
        if owner is WORLD:
            hooks = [unmangled(name), "__get__", "__getattr__", "__getattribute__"]
            return self.consult(hooks if name else self.hooks)
        if owner.sort in (Sort.LIBRARY, Sort.CONTAINER, Sort.OPAQUE):
            return self.library_attribute(owner, name)
        if name in ("__cause__", "__context__", "exceptions"):
            return self.all_raised() | self._load_plainly(owner, name) | {self.container(self.all_raised())}
        if name == "__dict__":
            return self.namespace(owner)
        found = self._load_plainly(owner, name)
        if name == "__new__" and owner.sort in (Sort.CLASS, Sort.SUPER):
            return set(select(found, Sort.FUNCTION)) | {self.modelled("new")}
        from_abc = name == "register" and owner.sort is Sort.CLASS and self._has_abstract_base(owner)
        return found | (self.escape({owner}) if name in _BACK_DOORS or from_abc else NOTHING)

    def _has_abstract_base(self, cls: Thing) -> bool:
        bases = union(self.store.read((one, Slot.BASES)) for one in self.ancestors(cls))
        return any(map(self.is_abstract, bases))

    def _load_plainly(self, owner: Thing, name: str | None) -> Things:
        match owner.sort:
            case Sort.INSTANCE if name == "__class__":
                return self.type_of({owner})
            case Sort.INSTANCE:
                self.unit.catches |= bool(self.lookup(owner.detail, "__getattr__"))
                hooked = [self.special(owner, hook, Arguments()) for hook in ("__getattr__", "__getattribute__")]
                members = self.lookup(owner.detail, name)
                if not members and name not in self.project.assigned:
                    hooked.append(self.base_part(owner))
                    if owner in self.foreign:  # A subclass may supply it.
                        hooked.append({self.store.thing(Sort.OPAQUE, (owner, name), INPUT)})
                if name is None and (functions := set(select(members, Sort.FUNCTION))):
                    members, hooked = members - functions, [*hooked, {self.store.thing(Sort.METHOD, None, owner)}]
                return union([self.get(owner, name), self.bind(members, owner), *hooked])
            case Sort.MODULE:
                hooked = [self.call(self.get(owner, "__getattr__") - {WORLD}, Arguments())]
                return union([self.get(owner, name), self.unseen_global(owner, name), *hooked])
            case Sort.CLASS:
                keeps = name == "__init__" and self.is_record(owner)
                found = self.bind(self.lookup(owner, name), owner) or self.base_part(owner)
                return found | (self.escape({owner}) if keeps else NOTHING)
            case Sort.SUPER:
                receiver = owner.detail
                cls = receiver if receiver.sort is Sort.CLASS else receiver.detail
                others = [one for one in (self.ancestors(cls) if cls else ()) if owner.site not in self.ancestors(one)]
                members = union(self.get(ancestor, name) for ancestor in others)
                if receiver is cls and name == "__init_subclass__":
                    return {self.store.thing(Sort.METHOD, member, cls) for member in members}
                keeps = name == "__init__" and self.is_record(cls)
                inherited = {self.store.thing(Sort.METHOD, name, receiver)} if keeps else self.base_part(receiver)
                return self.bind(members, receiver) | inherited
            case Sort.WRAPPER if name in ("getter", "setter", "deleter"):
                return {self.store.thing(Sort.METHOD, name, owner)}
            case Sort.METHOD if isinstance(owner.site, Thing):
                return self.get(owner.site, name)
        return self.get(owner, name)

    def assign(self, owners: Things, name: str | None, things: Things) -> None:
        """Store or delete an attribute."""
        for owner in owners:
            if owner.sort in (Sort.WORLD, Sort.LIBRARY) or name in ("__class__", "__dict__", "__bases__"):
                self.escape({owner, *things})
            elif owner.sort is Sort.MODULE:
                self.store.write((owner, (Slot.ASSIGNED, name)), things)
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
        return classes | ({WORLD} & things) | set(select(things, Sort.OPAQUE))
