"""Python's protocols on abstract objects: classes and attributes."""

import ast
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import wraps
from typing import TypeVar, cast

from clew.flow._slicer._heap import Heap, Slot, select, union, unmangled
from clew.flow._slicer._survey import is_built_in
from clew.flow._slicer._things import INPUT, NOTHING, SHARED, WORLD, Arguments, Sort, Thing, Things

_Method = TypeVar("_Method", bound=Callable[..., Things])


_BUILT_IN_TYPES = (type, types.FunctionType, types.MethodType, property, BaseExceptionGroup, list, set)
# Attributes that the interpreter supplies, and through which anything might be done to their owner.
_BACK_DOORS = {name for cls in _BUILT_IN_TYPES for name in dir(cls) if name.startswith("__")}
_BACK_DOORS |= {"mro", "add_note", "with_traceback", "fget", "fset", "fdel"}
_BACK_DOORS -= {"__class__", "__doc__", "__init__", "__init_subclass__", "__module__", "__name__", "__qualname__"}
_BACK_DOORS -= {"__add__", "__call__", "__contains__", "__getitem__", "__iter__", "__len__", "__setitem__"}
# Those that only look at their object, each with its model.
_INSPECTING = dict.fromkeys(("__eq__", "__ne__", "__hash__"), "equate")
_INSPECTING |= dict.fromkeys(("__repr__", "__str__", "__format__"), "show")
# What the special methods of a base class from outside are taken to do with its part of an instance.
_CHANGING = {"__init__", "__setitem__", "__delitem__", "__iadd__", "__ior__", "__next__", "__enter__", "__call__"}
_ANSWERING = {"__contains__", "__len__", "__eq__", "__hash__", "__repr__", "__str__", "__index__", "__fspath__"}
_INHERITED = _CHANGING | _ANSWERING | {"__getitem__"}
# The methods that such a base calls. A mixin calls no others.
_ABSTRACT = {"__getitem__", "__setitem__", "__delitem__", "__iter__", "__len__", "__missing__"}
_OF_COLLECTIONS = {name for cls in (list, dict, set) for name in dir(cls)}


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
    def modelled(self, model: str) -> Thing:
        """Return a function that a library has made, which has a model and no name."""

    @abstractmethod
    def is_abstract(self, base: Thing) -> bool:
        """Say whether this is a library's base class that gives its subclasses `register`."""

    @abstractmethod
    def is_mixin(self, base: Thing) -> bool:
        """Say whether this is a library's base class that calls only the methods of a collection or a number."""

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
        is_unnamed = name and name[-2:] == "__" and name not in self.hooks and name not in self.survey.assigned
        return self._lookup(cls, "" if is_unnamed and name != "__annotations__" else name)

    @once_in_unit
    def _lookup(self, cls: Thing | None, name: str | None) -> Things:
        """The search goes no further than a class that is sure to have the attribute."""
        found: set[Thing] = set()
        stack = [cls] if cls else []
        seen = set(stack)
        while stack:
            found |= self.get(ancestor := stack.pop(), name)
            if not self.survey.is_sure_to_define(ancestor.site, name):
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

    @once_in_unit
    def base_part(self, receiver: Thing) -> Things:
        """Return an opaque object for the state that a base class from outside keeps in an instance, or in a class."""
        cls = receiver if receiver.sort is Sort.CLASS else receiver.detail
        if not (self.as_library and cls and any(self.store.peek((one, Slot.OUTSIDE)) for one in self.ancestors(cls))):
            return NOTHING
        part = self.store.thing(Sort.OPAQUE, receiver, INPUT)
        if receiver is cls:
            self.store.depend((part, Slot.ALL), (cls, Slot.ALL))
            return {part}
        self.store.include((part, Slot.ALL), (receiver, Slot.ALL))
        self.store.depend((receiver, Slot.ANY), (part, Slot.DISTURBED))  # An inherited method may set attributes.
        self.store.add((part, Slot.LENT), self._overrides(receiver))
        self.store.add((receiver, Slot.OUTSIDE), {part})  # Merged instances have each other's.
        return self.store.peek((receiver, Slot.OUTSIDE))

    @once_in_unit
    def _overrides(self, instance: Thing) -> Things:
        """Return the methods that a base class may call: those of a collection, and those that the project does not."""
        definitions = (node for cls in self.ancestors(instance.detail) for node in cls.site.body)
        names = [node.name for node in definitions if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        public = {name for name in names if name[0] != "_"} - self.survey.loaded
        bases = union(self.store.peek((cls, Slot.OUTSIDE)) for cls in self.ancestors(instance.detail))
        chosen = sorted(
            _ABSTRACT.intersection(names) | (public & _OF_COLLECTIONS if all(map(self.is_mixin, bases)) else public)
        )
        functions = select(union(self.lookup(instance.detail, name) for name in chosen), Sort.FUNCTION)
        return {self.store.thing(Sort.METHOD, function, instance) for function in functions}

    @once
    def special(self, receiver: Thing, name: str, arguments: Arguments) -> Things:
        if not (members := self.lookup(receiver if receiver.sort is Sort.CLASS else receiver.detail, name)):
            parts = self.base_part(receiver) if name in _INHERITED else NOTHING
            for part in parts if name in _CHANGING else ():
                self.put(part, arguments.all())
            found = union(self.parts(part) if name == "__init__" else self.run_lent(part) for part in parts)
            return NOTHING if name in _ANSWERING else found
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
        if name == "register" and owner.sort is Sort.CLASS and self._has_abstract_base(owner):
            for cls in self.ancestors(owner):  # It changes what `isinstance` says of each.
                self.put(cls)
        elif not self._is_back_door(owner, name):
            return found
        if name in _INSPECTING:
            receiver = owner.detail if owner.sort is Sort.SUPER else owner
            return found | {self.store.thing(Sort.METHOD, self.modelled(_INSPECTING[name]), receiver)}
        return found | self.escape({owner})

    def _is_back_door(self, owner: Thing, name: str | None) -> bool:
        """Say whether an attribute may be one of the interpreter's, which no class of the project overrides."""
        if name not in _BACK_DOORS:
            return False
        match owner.sort:
            case Sort.INSTANCE if owner.detail:
                classes = self.ancestors(owner.detail)
            case Sort.SUPER if owner.site.sort is Sort.CLASS:
                classes = self.ancestors(owner.site) - {owner.site}
            case Sort.CLASS:
                classes = self.ancestors(owner)
            case _:
                return True
        return not self._is_defined_in(classes, name)

    def _has_abstract_base(self, cls: Thing) -> bool:
        bases = union(self.store.read((one, Slot.BASES)) for one in self.ancestors(cls))
        return any(map(self.is_abstract, bases))

    def _load_plainly(self, owner: Thing, name: str | None) -> Things:
        match owner.sort:
            case Sort.INSTANCE if name == "__class__":
                return self.type_of({owner})
            case Sort.INSTANCE:
                return self._load_from_instance(owner, name)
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
                return self._load_plainly(owner.site, name)
            case Sort.FUNCTION if name in ("cache_clear", "cache_info"):
                self.store.write((owner, Slot.CALLS))
                self.store.note((owner, Slot.CALLS))
        return self.get(owner, name)

    def _load_from_instance(self, instance: Thing, name: str | None) -> Things:
        members = self.lookup(instance.detail, name)
        found = {*self.get(instance, name), *self.special(instance, "__getattribute__", Arguments())}
        if self.lookup(instance.detail, "__getattr__") and not self._is_sure_to_find(instance.detail, name, members):
            self.unit.catches = True
            found |= self.special(instance, "__getattr__", Arguments())
        if not members and name not in self.survey.assigned:
            found |= self.base_part(instance)
            if instance in self.foreign:  # A subclass may supply it.
                found.add(self.store.thing(Sort.OPAQUE, (instance, name), INPUT))
        if name is None and (functions := set(select(members, Sort.FUNCTION))):
            members = members - functions
            found.add(self.store.thing(Sort.METHOD, None, instance))
        return found | self.bind(members, instance)

    def _is_sure_to_find(self, cls: Thing, name: str | None, members: Things) -> bool:
        """Say whether a class has an attribute, and no descriptor that might raise AttributeError."""
        is_plain = all(member.sort is Sort.FUNCTION for member in members) and "__getattribute__" not in self.hooks
        return is_plain and self._is_defined_in(self.ancestors(cls), name)

    def _is_defined_in(self, classes: Things, name: str | None) -> bool:
        return any(self.survey.is_sure_to_define(cls.site, name) for cls in classes)

    def unseen_global(self, module: Thing, name: str | None) -> Things:
        """Read what other modules, and `import *`, have put among a module's globals."""
        things = self.store.read((module, Slot.ANY)) | self.store.read((module, (Slot.ASSIGNED, name)))
        if self.as_library and name in module.site.chains.scopes.module.bound:  # Other libraries only add names.
            things = frozenset(thing for thing in things if thing.detail is not SHARED)
        seen, stack = {module}, [module]
        while stack:
            importer = stack.pop()
            for source in self.store.peek((importer, Slot.BASES)) - seen:
                seen.add(source)
                stack += select({source}, Sort.MODULE)
                if self._may_supply(source, importer, name):
                    self.store.read((importer, Slot.BASES))
                    self.store.read((module, Slot.BASES))
                    things |= self.get(source, name) if source.sort is Sort.MODULE else self.consult(())
        return things

    def _may_supply(self, source: Thing, importer: Thing, name: str | None) -> bool:
        if name is None:
            return True
        if source is WORLD:
            return not is_built_in(name) and name not in importer.site.chains.scopes.module.bound
        scope = source.site.chains.scopes.module
        return name in scope.bound or name in scope.written_inside or name in self.survey.assigned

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
