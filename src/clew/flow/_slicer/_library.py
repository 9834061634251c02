"""Models of the built-in and standard functions that keep no state and change only what they are given.

A function that has no model is run by the library unit, which is always safe. A model only makes slices smaller.
"""

import ast
import builtins
import collections
import types
from abc import ABC
from collections.abc import Callable
from functools import partial

from clew.flow._slicer._objects import Slot, select, union
from clew.flow._slicer._operators import COMPARING, CONVERTING, SHOWING, Operators
from clew.flow._slicer._store import NOTHING, WORLD, Arguments, Sort, Thing, Things

_ITERATORS: tuple[type, ...] = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType, type(iter([])))
_CONTAINERS = (list, set, collections.deque, collections.Counter, collections.OrderedDict, collections.defaultdict)
_CONTAINER_ATTRIBUTES = {name for cls in _CONTAINERS + _ITERATORS for name in dir(cls)}
_EXCEPTIONS = [name for name, cls in vars(builtins).items() if isinstance(cls, type) and issubclass(cls, BaseException)]
_EMPTY_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol")


class Library(Operators, ABC):
    """The operations on objects, with the models."""

    captures_output = False
    """Whether the file may read back what it prints."""

    def imported(self, dotted: str) -> Thing:
        """Return the object that has this dotted name."""
        for name in (dotted, dotted.rpartition(".")[0] + ".*"):
            if name in _FUNCTIONS or name in _PREFIXES:
                return WORLD if _FUNCTIONS.get(name, True) is None else self.store.thing(Sort.LIBRARY, name)
        return WORLD

    def string_method(self, name: str) -> Things:
        """Return the method of a string or a pattern that an attribute may be, if it has effects to model."""
        dotted = (f"builtins.str.{name}", f"re.{name}")
        return {self.store.thing(Sort.LIBRARY, one) for one in dotted if one in _FUNCTIONS}

    def library_attribute(self, owner: Thing, name: str | None) -> Things:
        if owner.sort is Sort.CONTAINER:
            if name in _METHODS:
                return {self.store.thing(Sort.METHOD, name, owner)}
            return self.escape({owner}) if name is None or name in _CONTAINER_ATTRIBUTES else NOTHING
        if name == "__name__":
            return NOTHING
        if name is None or name.startswith("__"):
            return self.consult(())
        found = owner if owner.site.endswith("*") else self.imported(f"{owner.site}.{name}")
        return self.get(owner, name) | (self.consult(()) if found is WORLD else {found})

    def call_library(self, callee: Thing, arguments: Arguments) -> Things:
        if callee.sort is Sort.LIBRARY:
            return (_FUNCTIONS.get(callee.site) or Library._unknown)(self, arguments) or NOTHING
        if callee.detail.sort is Sort.CONTAINER:
            return _METHODS[callee.site](self, arguments.after(callee.detail)) or NOTHING
        if callee.detail.sort is Sort.WRAPPER:
            self.put(callee.detail, arguments.all(), callee.site)
            return {callee.detail}
        if callee.detail.sort is Sort.INSTANCE:
            self.keep(callee.detail, arguments)
        return NOTHING

    def inherit(self, cls: Thing, bases: Things) -> None:
        """Give a class its bases. One from outside may do anything with the class, unless it is known to be empty."""
        self.store.write((cls, Slot.BASES), bases)
        for base in bases:
            if base.sort is Sort.LIBRARY and base.site.removeprefix("builtins.") in _EXCEPTIONS:
                self.store.write((cls, Slot.RECORD), {cls})
            elif base.sort is not Sort.CLASS and base.site not in _EMPTY_BASES:
                self.escape({cls})

    def _unknown(self, arguments: Arguments) -> Things:
        return self.escape(arguments.all())

    # Functions of values

    def _inert(self, arguments: Arguments) -> None:
        pass

    def _length(self, arguments: Arguments) -> None:
        self.test(arguments.all())

    def _show(self, arguments: Arguments) -> Things:
        return self.observe(arguments.all(), SHOWING + CONVERTING) - {WORLD}

    def _compute(self, arguments: Arguments) -> Things:
        return self.observe(arguments.all(), CONVERTING)

    def _fold(self, arguments: Arguments) -> None:
        elements = self.iterate(arguments.all())
        self.test(elements)
        self.observe(elements & {WORLD}, CONVERTING)

    def _format(self, arguments: Arguments) -> None:
        self.contents(arguments.all())  # A replacement field may name any attribute.
        self._show(arguments)

    def _render(self, arguments: Arguments) -> None:
        """Turn data into text, with help from callbacks."""
        made = self.container(arguments.all())
        everything = self.get(made)
        self.put(made, self.iterate(set(select(everything, Sort.CONTAINER))))
        functions = {thing for thing in arguments.all() if thing.sort is not Sort.CONTAINER}
        self.put(made, self.call(functions, Arguments.of(spread=everything)))
        self.observe(everything, SHOWING + COMPARING)

    def _parse(self, arguments: Arguments, lazy: bool = False) -> Things:
        """Turn text into fresh containers."""
        return {self.container(lazy=lazy)}

    def _load_json(self, arguments: Arguments) -> Things:
        if arguments.keywords or arguments.spread:
            return self._unknown(arguments)
        return {self.container({self.container()})}

    def _print(self, arguments: Arguments) -> None:
        self.observe(arguments.unnamed(), SHOWING)
        self.call(
            self.load(arguments.named("file"), "write") | self.load(arguments.named("file"), "flush"), Arguments()
        )
        if self.captures_output:
            self.escape(NOTHING)

    def _exit(self, arguments: Arguments) -> None:
        self.unit.throws = True
        self.store.write(Slot.RAISED, self._exception(arguments))

    # Functions of containers

    def _compare(self, elements: Things, arguments: Arguments) -> None:
        self.observe(elements | self.call(arguments.named("key"), Arguments.of(elements)), COMPARING)

    def _copy(self, arguments: Arguments) -> Things:
        return {self.container(self.iterate(arguments.all()))}

    def _sorted(self, arguments: Arguments) -> Things:
        elements = self.iterate(arguments.unnamed())
        self._compare(elements, arguments)
        return {self.container(elements)}

    def _mapping(self, arguments: Arguments, start: int = 0) -> Things:
        """Return the keys and values that arguments give to `dict`."""
        entries = self.entries(arguments.unnamed(start))
        self.observe(entries, COMPARING)
        return union([entries, self.iterate(entries), arguments.spread, *(things for _, things in arguments.keywords)])

    def _dict(self, arguments: Arguments) -> Things:
        return {self.container(self._mapping(arguments))}

    def _defaultdict(self, arguments: Arguments) -> Things:
        factories = arguments.at(0)
        # The factory's products are named after the call as well, so the dictionary needs a name of its own.
        made = self.call(factories, Arguments()) | self._mapping(arguments, 1)
        return {self.container(made, lazy=True, part="defaults")}

    def _choose(self, arguments: Arguments) -> Things:
        several = len(arguments.positional) != 1 or arguments.spread
        candidates = (
            self.iterate(arguments.at(0)) | arguments.named("default") | (arguments.unnamed() if several else set())
        )
        self._compare(candidates, arguments)
        return candidates

    def _next(self, arguments: Arguments) -> Things:
        return self.iterate(arguments.at(0)) | arguments.unnamed(1)

    def _sum(self, arguments: Arguments) -> Things:
        partial_sums = self.container(self.iterate(arguments.at(0)) | arguments.all(1), part="sums")
        terms = self.get(partial_sums)
        self.put(partial_sums, self.operate("add", terms, terms))
        return terms

    def _iter(self, arguments: Arguments) -> Things:
        source = arguments.at(0)
        called = self.call(source, Arguments()) if len(arguments.positional) != 1 else NOTHING
        own = union(self.special(instance, "__iter__", Arguments()) for instance in select(source, Sort.INSTANCE))
        self.test(source)
        return {self.container(self.iterate(source) | called, lazy=True, part="iterator"), *own}

    def _pairs(self, arguments: Arguments) -> Things:
        return {self.container({self.container(self.iterate(arguments.all()), part="pair")}, lazy=True)}

    def _map(self, arguments: Arguments, keep: bool = False) -> Things:
        elements = self.iterate(arguments.unnamed(1))
        results = self.call(arguments.at(0), Arguments.of(spread=elements))
        if keep:
            self.test(elements | results)
        return {self.container(elements if keep else results, lazy=True, part="iterator")}

    def _combine(self, arguments: Arguments) -> Things:
        """Make an iterator that may nest, call, add and compare its arguments and their elements in any way."""
        made = self.container(arguments.all(), lazy=True, part="iterator")
        pool = self.get(made)
        results = self.call(arguments.all(), Arguments.of(spread=pool)) | self.operate("add", pool, pool)
        self.put(made, {made} | self.iterate(pool) | results)
        self.observe(pool, COMPARING)
        return {made}

    def _reduce(self, arguments: Arguments) -> Things:
        values = self.container(self.iterate(arguments.at(1)) | arguments.all(2), part="values")
        self.put(values, self.call(arguments.at(0), Arguments.of(spread=self.get(values))))
        return self.get(values)

    # Methods of containers. The receiver is the first argument.

    def _change(self, arguments: Arguments, things: Things = NOTHING) -> None:
        for receiver in arguments.at(0):
            if receiver.sort is Sort.CONTAINER:
                self.put(receiver, things)
            elif receiver.sort in (Sort.WORLD, Sort.INSTANCE):
                self.escape({receiver, *things})

    def _append(self, arguments: Arguments) -> None:
        self._change(arguments, arguments.all(1))

    def _add(self, arguments: Arguments) -> None:
        self.observe(arguments.at(1), COMPARING)
        self._append(arguments)

    def _extend(self, arguments: Arguments) -> None:
        self._change(arguments, self.iterate(arguments.all(1)))

    def _update(self, arguments: Arguments) -> None:
        self._change(arguments, self._mapping(arguments, 1))

    def _get(self, arguments: Arguments) -> Things:
        self.observe(arguments.at(1), COMPARING)
        return self.iterate(arguments.at(0)) | arguments.all(2)

    def _pop(self, arguments: Arguments) -> Things:
        self._change(arguments)
        return self._get(arguments)

    def _setdefault(self, arguments: Arguments) -> Things:
        self._append(arguments)
        return self._get(arguments)

    def _popitem(self, arguments: Arguments) -> Things:
        return {self.container(self._pop(arguments), part="pair")}

    def _search(self, arguments: Arguments) -> None:
        self._compare(self.iterate(arguments.all()) | arguments.unnamed(1), arguments)

    def _remove(self, arguments: Arguments) -> None:
        self._change(arguments)
        self._search(arguments)

    def _heap(self, arguments: Arguments) -> Things:
        self._change(arguments, arguments.unnamed(1))
        elements = self.iterate(arguments.at(0))
        self._compare(elements, arguments)
        return elements

    def _copy_of(self, arguments: Arguments) -> Things:
        # The copy of a `defaultdict` shares its factory, so it goes by the same name.
        return self._copy(arguments) | {thing for thing in arguments.at(0) if thing.detail}

    def _view(self, arguments: Arguments) -> Things:
        return arguments.at(0)

    def _send(self, arguments: Arguments) -> Things:
        for generator in arguments.at(0):
            self.store.write((generator, Slot.SENT), arguments.all(1))
        return self.iterate(arguments.at(0))

    def _throw(self, arguments: Arguments) -> Things:
        self.throw(arguments.at(1))
        return self.iterate(arguments.at(0)) | self.result_of(arguments.at(0))

    # Objects and classes

    def throw(self, things: Things) -> Things:
        """Raise exceptions or their classes, and return the exceptions."""
        classes = {thing for thing in things if thing.sort in (Sort.CLASS, Sort.LIBRARY)}
        exceptions = (things - classes) | self.call(classes, Arguments())
        self.store.write(Slot.RAISED, exceptions)
        return exceptions

    def _exception(self, arguments: Arguments) -> Things:
        instance = self.store.thing(Sort.INSTANCE, self.site)
        self.keep(instance, arguments)
        return {instance}

    def _group(self, arguments: Arguments) -> Things:
        self.store.write(Slot.RAISED, self.iterate(arguments.at(1)))
        return self._exception(arguments)

    def _current_exception(self, arguments: Arguments) -> Things:
        return self.escape(self.raised() | arguments.all())

    def _attribute_name(self, arguments: Arguments) -> str | None:
        match self.site:
            case ast.Call(args=[_, ast.Constant(value=str(name)), *_]) if len(arguments.positional) > 1:
                return name
        return None

    def _getattr(self, arguments: Arguments) -> Things:
        self.unit.catches = True
        name = self._attribute_name(arguments)
        return self.load(arguments.at(0), name) | self.string_method(name or "") | arguments.unnamed(2)

    def _setattr(self, arguments: Arguments) -> None:
        self.assign(arguments.at(0), self._attribute_name(arguments), arguments.at(2))

    def _type(self, arguments: Arguments) -> Things:
        return self.type_of(arguments.at(0)) if len(arguments.positional) == 1 else self._unknown(arguments)

    def _isinstance(self, arguments: Arguments) -> None:
        self.observe(arguments.at(1), ())
        # A protocol or an abstract class may look at anything.
        for cls in arguments.at(1):
            if cls is WORLD or (cls.sort is Sort.CLASS and WORLD in self.lookup(cls, "__instancecheck__")):
                self.consult(["__instancecheck__", "__subclasshook__"])

    def _super(self, arguments: Arguments) -> Things:
        receivers = [thing for thing in arguments.at(1) if thing.sort in (Sort.INSTANCE, Sort.CLASS)]
        supers = {self.store.thing(Sort.SUPER, cls, receiver) for cls in arguments.at(0) for receiver in receivers}
        return supers | (arguments.at(1) & {WORLD})

    def _wrap(self, arguments: Arguments, how: str) -> Things:
        wrapper = self.store.thing(Sort.WRAPPER, self.site, how)
        for position, (role, keyword) in enumerate({"getter": "fget", "setter": "fset", "deleter": "fdel"}.items()):
            self.put(wrapper, arguments.at(position) | arguments.named(keyword), role)
        return {wrapper}

    def _wraps(self, arguments: Arguments) -> Things:
        return {self.imported("abc.abstractmethod")}  # Like that, it hands back the function that it is given.

    def _dataclass(self, arguments: Arguments) -> Things:
        for cls in arguments.at(0):
            self.store.write((cls, Slot.RECORD), {cls})
        return arguments.at(0) if arguments.positional else {self.imported("dataclasses.dataclass")} | arguments.spread

    def _field(self, arguments: Arguments) -> Things:
        factories = arguments.named("default_factory")
        built_in = set(select(factories, Sort.LIBRARY))
        others = self.escape(factories - built_in) if factories - built_in else NOTHING
        return arguments.named("default") | self.call(built_in, Arguments()) | others


_Model = Callable[[Library, Arguments], Things | None]


def _table(*rows: tuple[str, str, _Model | None]) -> dict[str, _Model | None]:
    return {prefix + name: model for prefix, names, model in rows for name in names.split()}


# `*` stands for the other names of a module, and None for no model.
_FUNCTIONS = _table(
    ("builtins.", "callable id NotImplemented Ellipsis __debug__ str.* int.* float.*", Library._inert),
    ("builtins.", "bool len", Library._length),
    ("builtins.", "ascii format repr str", Library._show),
    ("builtins.", "abs bin chr complex float hex int oct ord range round", Library._compute),
    ("builtins.", "all any str.join", Library._fold),
    ("builtins.", "str.format str.format_map str.translate", Library._format),
    ("builtins.", "str.split str.rsplit str.splitlines str.maketrans", Library._parse),
    ("builtins.", "print", Library._print),
    ("builtins.", "exit quit", Library._exit),
    ("builtins.", "list tuple", Library._copy),
    ("builtins.", "frozenset set sorted", Library._sorted),
    ("builtins.", "dict", Library._dict),
    ("builtins.", "max min", Library._choose),
    ("builtins.", "next", Library._next),
    ("builtins.", "sum", Library._sum),
    ("builtins.", "iter reversed", Library._iter),
    ("builtins.", "enumerate zip", Library._pairs),
    ("builtins.", "map", Library._map),
    ("builtins.", "filter", partial(Library._map, keep=True)),
    ("builtins.", " ".join(["object", *_EXCEPTIONS]), Library._exception),
    ("builtins.", "BaseExceptionGroup ExceptionGroup", Library._group),
    ("builtins.", "getattr hasattr", Library._getattr),
    ("builtins.", "delattr setattr", Library._setattr),
    ("builtins.", "type", Library._type),
    ("builtins.", "isinstance issubclass", Library._isinstance),
    ("builtins.", "super", Library._super),
    *(("builtins.", how, partial(Library._wrap, how=how)) for how in ("classmethod", "property", "staticmethod")),
    ("abc.", "ABC", Library._inert),
    ("abc.", "abstractmethod", Library._view),
    ("collections.", "deque", Library._copy),
    ("collections.", "Counter OrderedDict", Library._dict),
    ("collections.", "defaultdict", Library._defaultdict),
    ("dataclasses.", "dataclass", Library._dataclass),
    ("dataclasses.", "field", Library._field),
    ("functools.", "reduce", Library._reduce),
    ("functools.", "wraps", Library._wraps),
    ("heapq.", "heapify heappop heappush heappushpop heapreplace", Library._heap),
    ("heapq.", "nlargest nsmallest", Library._sorted),
    ("itertools.", "*", Library._combine),
    ("json.", "dumps", Library._render),
    ("json.", "loads", Library._load_json),
    ("math.", "*", Library._compute),
    ("math.", "dist fsum prod sumprod", None),
    ("os.", "_exit abort", Library._exit),
    ("re.", "*", Library._inert),
    ("re.", "Scanner scanner", None),
    ("re.", "findall groupdict split", Library._parse),
    ("re.", "finditer", partial(Library._parse, lazy=True)),
    ("re.", "sub subn", Library._render),
    ("sys.", "exit", Library._exit),
    ("sys.", "exc_info exception", Library._current_exception),
    ("traceback.", "*", Library._current_exception),
    ("typing.", "Generic Protocol TypeVar TYPE_CHECKING", Library._inert),
)
_PREFIXES = {name.partition(".")[0] for name in _FUNCTIONS}

_METHODS: dict[str, _Model] = {
    name: model
    for names, model in {
        "append appendleft insert": Library._append,
        "add": Library._add,
        "extend extendleft": Library._extend,
        "update subtract difference_update intersection_update symmetric_difference_update": Library._update,
        "get": Library._get,
        "pop popleft clear reverse rotate move_to_end discard": Library._pop,
        "setdefault": Library._setdefault,
        "popitem": Library._popitem,
        "count index isdisjoint issubset issuperset total": Library._search,
        "remove sort": Library._remove,
        "keys values": Library._view,
        "items most_common": Library._pairs,
        "difference intersection symmetric_difference union": Library._sorted,
        "copy": Library._copy_of,
        "send": Library._send,
        "throw close": Library._throw,
    }.items()
    for name in names.split()
}
