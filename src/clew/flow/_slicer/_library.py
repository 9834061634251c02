"""Calls of libraries, by what the catalogue says of them.

A function that it does not know is run by the library unit, which is always safe. The rest only makes slices smaller.
"""

import ast
from abc import ABC
from collections.abc import Iterable
from functools import partialmethod
from typing import Any

from clew.flow._slicer._catalogued import Catalogued
from clew.flow._slicer._heap import Slot, select, union
from clew.flow._slicer._operators import COMPARING, CONVERTING, SHOWING
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Things


class Library(Catalogued, ABC):
    """The models that `as` names in the catalogue's static table: of calls that move references about."""

    def run_model(self, name: str, arguments: Arguments) -> Things:
        return getattr(self, f"_as_{name}")(arguments) or NOTHING

    # Functions of values

    def _as_nothing(self, arguments: Arguments) -> None:
        pass

    def _as_length(self, arguments: Arguments) -> None:
        self.test(arguments.all())

    def _as_show(self, arguments: Arguments) -> Things:
        return set(select(self.observe(arguments.all(), SHOWING + CONVERTING), Sort.INSTANCE))  # of a subclass of `str`

    def _as_convert(self, arguments: Arguments) -> None:
        self._as_compute(arguments)

    def _as_compute(self, arguments: Arguments) -> Things:
        return self.observe(arguments.all(), CONVERTING)

    def _as_arithmetic(self, arguments: Arguments) -> Things:
        return union(self.operate(name, arguments.at(0), arguments.all(1)) for name in ("divmod", "pow"))

    def _as_fold(self, arguments: Arguments) -> None:
        elements = self.iterate(arguments.all())
        self.test(elements)
        self.observe(elements & {WORLD}, CONVERTING)

    def _as_format(self, arguments: Arguments) -> None:
        self.contents(arguments.all())  # A replacement field may name any attribute.
        self.observe(self.fields(arguments.all()), SHOWING)
        self._as_show(arguments)

    def _as_render(self, arguments: Arguments) -> None:
        """Turn data into text, with help from callbacks."""
        made = self.container(arguments.all())
        everything = self.get(made)
        self.put(made, self.iterate(set(select(everything, Sort.CONTAINER))))
        functions = {thing for thing in arguments.all() if thing.sort is not Sort.CONTAINER}
        self.put(made, self.call(functions, Arguments.of(spread=everything)))
        self.observe(everything, SHOWING + COMPARING)

    def _as_parse(self, arguments: Arguments) -> Things:
        if arguments.keywords or arguments.spread:
            return self.escape(arguments.all())
        return {self.container({self.container()})}

    def _as_print(self, arguments: Arguments) -> None:
        self.observe(arguments.unnamed(), SHOWING)
        self.call(
            self.load(arguments.named("file"), "write") | self.load(arguments.named("file"), "flush"), Arguments()
        )
        if self.project.captures_output:
            self.escape(NOTHING)

    def _as_exit(self, arguments: Arguments) -> None:
        self.unit.throws = True
        self.raise_in(self.unit.home, self._as_exception(arguments))

    # Functions of containers

    def _compare(self, elements: Things, arguments: Arguments) -> None:
        self.observe(elements | self.call(arguments.named("key"), Arguments.of(elements)), COMPARING)

    def _as_copy(self, arguments: Arguments) -> Things:
        return {self.container(self.iterate(arguments.all()))}

    def _as_sorted(self, arguments: Arguments) -> Things:
        elements = self.iterate(arguments.unnamed())
        self._compare(elements, arguments)
        return {self.container(elements)}

    def _mapping(self, arguments: Arguments, start: int = 0) -> Things:
        """Return the keys and values that arguments give to `dict`."""
        entries = self.entries(arguments.unnamed(start))
        self.observe(entries, COMPARING)
        return union([entries, self.iterate(entries), arguments.spread, *(things for _, things in arguments.keywords)])

    def _as_dict(self, arguments: Arguments) -> Things:
        return {self.container(self._mapping(arguments))}

    def _as_dict_with_factory(self, arguments: Arguments) -> Things:
        factories = arguments.at(0)
        # The factory's products are named after the call as well, so the dictionary needs a name of its own.
        made = self.call(factories, Arguments()) | self._mapping(arguments, 1)
        return {self.container(made, lazy=True, part="defaults")}

    def _as_choose(self, arguments: Arguments) -> Things:
        several = len(arguments.positional) != 1 or arguments.spread
        candidates = (
            self.iterate(arguments.at(0)) | arguments.named("default") | (arguments.unnamed() if several else set())
        )
        self._compare(candidates, arguments)
        return candidates

    def _as_next(self, arguments: Arguments) -> Things:
        for iterator in select(arguments.at(0), Sort.OPAQUE):
            self.lend(iterator, NOTHING)
        return self.iterate(arguments.at(0)) | arguments.unnamed(1)

    def _as_sum(self, arguments: Arguments) -> Things:
        partial_sums = self.container(self.iterate(arguments.at(0)) | arguments.all(1), part="sums")
        terms = self.get(partial_sums)
        self.put(partial_sums, self.operate("add", terms, terms))
        return terms

    def _as_iter(self, arguments: Arguments) -> Things:
        source = arguments.at(0)
        called = self.call(source, Arguments()) if len(arguments.positional) != 1 else NOTHING
        own = union(self.special(instance, "__iter__", Arguments()) for instance in select(source, Sort.INSTANCE))
        self.test(source)
        return {self.container(self.iterate(source) | called, lazy=True, part="iterator"), *own}

    def _as_pairs(self, arguments: Arguments) -> Things:
        return {self.container({self.container(self.iterate(arguments.all()), part="pair")}, lazy=True)}

    def _as_map(self, arguments: Arguments, keep: bool = False) -> Things:
        elements = self.iterate(arguments.unnamed(1))
        results = self.call(arguments.at(0), Arguments.of(spread=elements))
        if keep:
            self.test(elements | results)
        return {self.container(elements if keep else results, lazy=True, part="iterator")}

    _as_filter = partialmethod(_as_map, keep=True)

    def _as_chain(self, arguments: Arguments) -> Things:
        return {self.container(self.iterate(arguments.all()), lazy=True, part="iterator")}

    def _as_repeat(self, arguments: Arguments) -> Things:
        return {self.container(arguments.all(), lazy=True, part="iterator")}

    def _as_flatten(self, arguments: Arguments) -> Things:
        return self._as_chain(Arguments.of(self.iterate(arguments.all())))

    def _as_combine(self, arguments: Arguments) -> Things:
        """Make an iterator that may nest, call, add and compare its arguments and their elements in any way."""
        made = self.container(arguments.all(), lazy=True, part="iterator")
        pool = self.get(made)
        results = self.call(arguments.all(), Arguments.of(spread=pool)) | self.operate("add", pool, pool)
        self.put(made, {made} | self.iterate(pool) | results)
        self.observe(pool, COMPARING)
        return {made}

    def _as_reduce(self, arguments: Arguments) -> Things:
        values = self.container(self.iterate(arguments.at(1)) | arguments.all(2), part="values")
        self.put(values, self.call(arguments.at(0), Arguments.of(spread=self.get(values))))
        return self.get(values)

    # Methods of containers. The receiver is the first argument.

    def _hold(self, arguments: Arguments, things: Things) -> None:
        for receiver in arguments.at(0):
            if receiver.sort in (Sort.CONTAINER, Sort.OPAQUE):
                self.put(receiver, things)
            elif receiver.sort in (Sort.WORLD, Sort.INSTANCE):
                self.escape({receiver, *things})

    def _as_append(self, arguments: Arguments) -> None:
        self._hold(arguments, arguments.all(1))

    def _as_add(self, arguments: Arguments) -> None:
        self.observe(arguments.at(1), COMPARING)
        self._hold(arguments, self.as_keys(arguments.at(1)))

    def _as_extend(self, arguments: Arguments) -> None:
        self._hold(arguments, self.iterate(arguments.all(1)))

    def _as_update(self, arguments: Arguments) -> None:
        self._hold(arguments, self._mapping(arguments, 1))

    def _as_get(self, arguments: Arguments) -> Things:
        self.observe(arguments.at(1), COMPARING)
        return self.iterate(arguments.at(0)) | arguments.all(2)

    def _as_setdefault(self, arguments: Arguments) -> Things:
        self._hold(arguments, self.as_keys(arguments.at(1)) | arguments.all(2))
        return self._as_get(arguments)

    def _as_popitem(self, arguments: Arguments) -> Things:
        return {self.container(self._as_get(arguments), part="pair")}

    def _as_search(self, arguments: Arguments) -> None:
        self._compare(self.iterate(arguments.all()) | arguments.unnamed(1), arguments)

    def _as_heap(self, arguments: Arguments) -> Things:
        self._hold(arguments, arguments.unnamed(1))
        elements = self.iterate(arguments.at(0))
        self._compare(elements, arguments)
        return elements

    def _as_copy_of(self, arguments: Arguments) -> Things:
        # The copy of a `defaultdict` shares its factory, so it goes by the same name.
        return self._as_copy(arguments) | {thing for thing in arguments.at(0) if thing.detail}

    def _as_first(self, arguments: Arguments) -> Things:
        return arguments.at(0)

    def _as_last(self, arguments: Arguments) -> Things:
        return arguments.all(1)

    def _as_fromkeys(self, arguments: Arguments) -> Things:
        return {self.container(self.iterate(arguments.at(0) | arguments.at(1)) | arguments.all(1))}

    def _as_send(self, arguments: Arguments) -> Things:
        for generator in arguments.at(0):
            self.store.write((generator, Slot.SENT), arguments.all(1))
        return self.iterate(arguments.at(0))

    def _as_throw(self, arguments: Arguments) -> Things:
        exceptions = self.throw(arguments.at(1))
        for generator in select(arguments.at(0), Sort.CONTAINER):
            self.raise_in(generator.detail.home if generator.detail else self.unit.home, exceptions)
        return self.iterate(arguments.at(0)) | self.result_of(arguments.at(0))

    # Objects and classes

    def throw(self, things: Things) -> Things:
        """Raise exceptions or their classes, and return the exceptions."""
        classes = {thing for thing in things if thing.sort in (Sort.CLASS, Sort.LIBRARY)}
        exceptions = (things - classes) | self.call(classes, Arguments())
        self.raise_in(self.unit.home, exceptions)
        return exceptions

    def _as_exception(self, arguments: Arguments) -> Things:
        # Those that hold no object are many, and are of a kind of their own.
        instance = self.store.thing(Sort.INSTANCE, (self.site, self.unit.home) if arguments.all() else self.unit)
        self.keep(instance, arguments)
        return {instance}

    def _as_new(self, arguments: Arguments) -> Things:
        made = {self.allocate(cls) for cls in select(arguments.at(0), Sort.CLASS)}
        for instance in made:
            for part in self.base_part(instance):
                self.put(part, arguments.all(1))
            if self.is_record(instance.detail):
                self.keep(instance, Arguments.of(spread=arguments.all(1)))
        others = arguments.at(0) - set(select(arguments.at(0), Sort.CLASS))
        is_exposed = any(WORLD in self.lookup(instance.detail, "__new__") for instance in made)
        return made | (self.escape(arguments.all() | made) if others or is_exposed else NOTHING)

    def _as_group(self, arguments: Arguments) -> Things:
        self.raise_in(self.unit.home, self.iterate(arguments.at(1)))
        return self._as_exception(arguments)

    def _as_handled(self, arguments: Arguments) -> Things:
        is_handling = self.unit.home and self.unit.home.routine.is_in_handler(self.site)
        self.store.note((self.unit.home, Slot.RAISED) if is_handling else Slot.RAISED)
        return self.raised() if is_handling else self.all_raised()

    def _as_exc_info(self, arguments: Arguments) -> Things:
        exceptions = self._as_handled(arguments)
        return {self.container({*exceptions, *self.type_of(exceptions), *self.consult(())})}

    def _as_traceback(self, arguments: Arguments) -> Things:
        return self.escape(self._as_handled(arguments) | arguments.all())

    def _name_argument(self, arguments: Arguments) -> Any:
        is_written = isinstance(self.site, ast.Call) and len(self.site.args) > 1 and len(arguments.positional) > 1
        return self.site.args[1] if is_written else None

    def _attribute_names(self, arguments: Arguments) -> Iterable[str | None]:
        """Return what the second argument may be: a literal, the project's names with some prefix, or any name."""
        match self.unit.home and self.unit.home.routine.value_of(self._name_argument(arguments)):
            case ast.Constant(str(name)):
                return [name]
            case ast.BinOp(ast.Constant(str(text)), ast.Add() | ast.Mod()) | ast.JoinedStr(
                [ast.Constant(str(text)), *_]
            ):
                if (prefix := text.partition("%")[0]).strip("_"):
                    known = self.project.members | self.project.assigned
                    is_open = any(owner.sort not in (Sort.INSTANCE, Sort.CLASS) for owner in arguments.at(0))
                    return [None] if is_open else [prefix, *sorted(name for name in known if name.startswith(prefix))]
        return [None]

    def _as_getattr(self, arguments: Arguments) -> Things:
        self.unit.catches = True
        names = self._attribute_names(arguments)
        found = (self.load(arguments.at(0), name) | self.string_method(name or "") for name in names)
        return union(found) | arguments.unnamed(2)

    def _as_setattr(self, arguments: Arguments) -> None:
        name = self._name_argument(arguments)
        literal = name.value if isinstance(name, ast.Constant) and isinstance(name.value, str) else None
        is_special = literal and literal[-2:] == "__"  # Those are looked up by name only if the text assigns them.
        self.assign(arguments.at(0), None if is_special else literal, arguments.at(2))

    def _as_type(self, arguments: Arguments) -> Things:
        return self.type_of(arguments.at(0)) if len(arguments.positional) == 1 else self.escape(arguments.all())

    def _as_isinstance(self, arguments: Arguments) -> None:
        self.observe(arguments.at(1), ())
        # A protocol or an abstract class may look at anything, and the project's classes may be registered with one.
        is_ours = any(thing.sort in (Sort.INSTANCE, Sort.CLASS) for thing in arguments.at(0))
        for cls in arguments.at(1):
            is_unknown = cls is WORLD or (is_ours and cls.sort is Sort.LIBRARY and not self.table.find(cls.site))
            if is_unknown or (cls.sort is Sort.CLASS and WORLD in self.lookup(cls, "__instancecheck__")):
                self.consult(["__instancecheck__", "__subclasshook__"])

    def _as_super(self, arguments: Arguments) -> Things:
        receivers = [thing for thing in arguments.at(1) if thing.sort in (Sort.INSTANCE, Sort.CLASS)]
        supers = {self.store.thing(Sort.SUPER, cls, receiver) for cls in arguments.at(0) for receiver in receivers}
        return supers | (arguments.at(1) & {WORLD})

    def _wrap(self, arguments: Arguments, how: str) -> Things:
        wrapper = self.store.thing(Sort.WRAPPER, (self.site, self.unit.home), how)
        for position, (role, keyword) in enumerate({"getter": "fget", "setter": "fset", "deleter": "fdel"}.items()):
            self.put(wrapper, arguments.at(position) | arguments.named(keyword), role)
        return {wrapper}

    _as_classmethod = partialmethod(_wrap, how="classmethod")
    _as_property = partialmethod(_wrap, how="property")
    _as_staticmethod = partialmethod(_wrap, how="staticmethod")

    def _as_decorator(self, arguments: Arguments) -> Things:
        return {self.modelled("first")}

    def _as_dataclass(self, arguments: Arguments) -> Things:
        for cls in arguments.at(0):
            self.store.write((cls, Slot.RECORD), {cls})
        return arguments.at(0) if arguments.positional else {self.modelled("dataclass"), *arguments.spread}

    def _as_field(self, arguments: Arguments) -> Things:
        factories = arguments.named("default_factory")
        built_in = set(select(factories, Sort.LIBRARY))
        others = self.escape(factories - built_in) if factories - built_in else NOTHING
        return arguments.named("default") | self.call(built_in, Arguments()) | others
