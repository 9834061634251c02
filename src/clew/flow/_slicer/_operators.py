"""Python's protocols on abstract objects: iteration, truth, comparison, subscripts and arithmetic."""

import re
from abc import ABC
from collections.abc import Hashable

from clew.flow._slicer._calls import Calls
from clew.flow._slicer._heap import Computed, Slot, select, union
from clew.flow._slicer._objects import once
from clew.flow._slicer._store import Link
from clew.flow._slicer._things import INPUT, NOTHING, WORLD, Arguments, Sort, Thing, Things

_BINARY = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
COMPARING = (*_BINARY, "__hash__", "__index__")
EQUATING = ("__eq__", "__hash__", "__index__")
"""What looking an object up may run, as a key, an index or a member."""
SHOWING = ("__repr__", "__str__", "__format__")
CONVERTING: tuple[str, ...] = ("__int__", "__float__", "__complex__", "__index__", "__bytes__")
CONVERTING += ("__abs__", "__ceil__", "__floor__", "__round__", "__trunc__")
_CONVERSION = re.compile(r"%(?:\([^()]*\))?[-#0 +.*\d]*(.)")
_OF_CONTAINERS = {"add", "mul", "sub", "or", "and", "xor", "neg", "pos"}
_WHOLES = (Sort.CONTAINER, Sort.OPAQUE)


class Operators(Calls, ABC):
    """The operations that are built in for containers, and that a class supplies by special methods."""

    def iterate(self, things: Things) -> Things:
        return union(map(self._iterate, things))

    @once
    def _iterate(self, thing: Thing) -> Things:
        if thing.sort is Sort.CONTAINER:
            return self.items(thing)
        if thing.sort is Sort.OPAQUE:
            return self.iterate_opaque(thing)
        if thing is WORLD or (thing.sort is Sort.CLASS and WORLD in self.lookup(thing, "__iter__")):
            return self.escape(NOTHING)
        if thing.sort is not Sort.INSTANCE:
            return union(map(self.parts, self.base_part(thing))) if thing.sort is Sort.CLASS else NOTHING
        self.unit.catches = True  # The end is signalled by an exception.
        self.special(thing, "__len__", Arguments())  # `list` and its like ask for it first.
        elements = set(self.special(thing, "__getitem__", Arguments()))
        starters = ("__iter__", "__aiter__", "__reversed__")
        for iterator in {thing} | union(self.special(thing, name, Arguments()) for name in starters):
            if iterator.sort is not Sort.INSTANCE:
                elements |= self._iterate(iterator)
            else:
                elements |= self.special(iterator, "__next__", Arguments())
                elements |= self.result_of(self.special(iterator, "__anext__", Arguments()))
        return elements

    def iterate_opaque(self, opaque: Thing) -> Things:
        """It may be an iterator. If it is an input, other functions' loops over it are taken not to use it up."""
        if opaque.detail is not INPUT:
            return self.lend(opaque, NOTHING)
        self.store.write((opaque, Slot.POSITION), is_known=False)
        self.store.write(position := (opaque, (Slot.POSITION, self.unit.home)))
        self.store.read(position)
        return self.run_lent(opaque)

    def entries(self, things: Things) -> Things:
        """Return the keys and values of mappings."""
        instances = set(select(things, Sort.INSTANCE))
        return self.members(things | self.call(self.load(instances, "keys"), Arguments()))

    def members(self, things: Things) -> Things:
        """Iterate over what is used as a collection, so that an opaque object is no iterator."""
        return union(self.parts(one) if one.sort is Sort.OPAQUE else self._iterate(one) for one in things)

    def result_of(self, things: Things) -> Things:
        """Run generators or awaitables to their end, and return what they return."""
        results: set[Thing] = set()
        for thing in things | union(
            self.special(one, "__await__", Arguments()) for one in select(things, Sort.INSTANCE)
        ):
            self.iterate({thing})
            results |= {thing} if thing.sort in (Sort.WORLD, Sort.OPAQUE) else self.store.read((thing, Slot.RETURN))
        return results

    def test(self, things: Things) -> None:
        """Take the truth or the length of objects."""
        for thing in things:
            if thing.sort in _WHOLES:
                self.store.note((thing, Slot.ALL))
            elif thing.sort is Sort.INSTANCE:
                for name in ("__bool__", "__len__"):
                    self.special(thing, name, Arguments())
            elif thing is WORLD:
                self.consult(["__bool__", "__len__"])

    def observe(self, things: Things, methods: tuple[str, ...]) -> Things:
        """Read objects and all that they hold, as comparing or printing them does. Return what `methods` return."""
        seen, stack = set(things), list(things)
        while stack:
            thing = stack.pop()
            if thing.sort in _WHOLES or (thing.sort is Sort.INSTANCE and self.is_record(thing.detail)):
                held = self.get(thing)
                stack += held - seen
                seen |= held
        instances = select(seen, Sort.INSTANCE)
        compared = seen if "__eq__" in methods else NOTHING
        if WORLD in seen:
            self.consult(methods)
            if compared and not self.hooks.isdisjoint(methods):
                self.escape(set(instances))
        results = union(
            self.special_of_all(instances, name, Arguments.of(compared if name in _BINARY else NOTHING))
            for name in (methods if instances else ())
        )
        return results | ({WORLD} & seen)

    def subscript(self, owners: Things, keys: Things, constant: Hashable) -> Things:
        self.observe(keys, EQUATING)
        found: set[Thing] = set()
        for owner in owners:
            if owner.sort is Sort.CONTAINER:
                found |= self.values_in(owner, constant)
                if owner.detail:
                    self.put_keys(owner, keys)
            elif owner.sort is Sort.OPAQUE:
                found |= self.parts(owner)
            elif owner.sort is Sort.INSTANCE:
                found |= self.special(owner, "__getitem__", Arguments.of(keys))
            elif owner.sort is Sort.CLASS:
                found |= {owner} | self.special(owner, "__class_getitem__", Arguments.of(spread={owner, *keys}))
            else:
                found |= self.escape(keys) if owner is WORLD else {owner}
        return found

    def interpolate(self, template: str, values: Things) -> None:
        """Apply `%` to a literal string, which says what it asks of the values."""
        converts = not set(_CONVERSION.findall(template)) <= set("%ars")
        methods = ("__repr__", "__str__", *(CONVERTING if converts else ()))
        self.observe(values | (self.fields(values) if "%(" in template else NOTHING), methods)

    def fields(self, things: Things) -> Things:
        """Look up a format's fields in mappings, which may run their code or add missing keys."""
        active = {one for one in things if one.sort is Sort.INSTANCE or (one.sort is Sort.CONTAINER and one.detail)}
        return self.subscript(active, NOTHING, None) if active else NOTHING

    def assign_item(self, owners: Things, keys: Things, constant: Hashable, things: Things) -> None:
        """Store or delete an item."""
        self.observe(keys, EQUATING)
        for owner in owners:
            if owner.sort in _WHOLES:
                self.store.note((owner, Slot.ALL), Link.FAULT)  # An index may be out of range.
                self.put(owner, things, constant)
                self.put_keys(owner, keys)
            elif owner.sort is Sort.INSTANCE:
                for name in ("__setitem__", "__delitem__"):
                    self.special(owner, name, Arguments.of(keys, things))
            elif owner is WORLD:
                self.escape(keys | things)

    def operate(
        self, name: str, left: Things, right: Things, in_place: bool = False, with_literal: bool = False
    ) -> Things:
        """Apply the binary operator whose special method is `__name__`."""
        both, results = left | right, set[Thing]()
        for instances, other, prefixes in ((left, right, ["", "i"][: 1 + in_place]), (right, left, ["r"])):
            for prefix in prefixes:
                results |= self.special_of_all(
                    select(instances, Sort.INSTANCE), f"__{prefix}{name}__", Arguments.of(other)
                )
        for instance in select(both, Sort.INSTANCE) if name == "mul" else ():
            self.special(instance, "__index__", Arguments())
        if name == "mod":
            self.observe(right | self.fields(right), SHOWING + CONVERTING)
        elif name in _OF_CONTAINERS and (containers := select(both, Sort.CONTAINER)):
            held = (
                union(map(self.items, containers)) | (self.iterate(right) if in_place else NOTHING) | ({WORLD} & both)
            )
            self.observe(held if name not in ("add", "mul") else NOTHING, EQUATING)
            changed = select(left, Sort.CONTAINER) if in_place else []
            for container in changed:
                self.put(container, held)
            results |= {self.container(held), *changed}
        opaque = select(both, Sort.OPAQUE)
        if with_literal and name != "mul" and all(thing.detail is INPUT for thing in opaque):
            self.test(set(opaque))  # An input that goes with a number or a string is taken to be one.
        elif opaque:
            results |= self._operate_on_opaque(opaque, select(left, Sort.OPAQUE) if in_place else [], right)
        if WORLD in both:
            changes = (in_place and WORLD in left) or len(both) > 1
            results |= self.escape(both) if changes else self.consult([f"__{name}__", f"__r{name}__"])
        return results

    def _operate_on_opaque(self, operands: list[Thing], changed: list[Thing], right: Things) -> Things:
        """The result is a new object, for which one stands in each activation."""
        self.test(set(operands))
        for target in changed:
            if containers := set(select(right, Sort.CONTAINER)):
                self.put(target, containers)
            elif not isinstance(target.site, Computed):  # Otherwise it is likely to be a number or a string.
                self.expose(target)
        return {self.computed(), *changed}
