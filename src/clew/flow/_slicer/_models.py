"""The models that `as` names in the catalogue's static table: of library calls that move references about.

A function that the catalogue does not know is run by the library unit, which is always safe. These only make slices
smaller. Each takes the arguments of a call, and returns what it may give.
"""

import ast
from collections.abc import Iterable
from typing import Any, TypeVar

from clew.flow._slicer._heap import Slot, as_keys, select, union
from clew.flow._slicer._machine import Machine, Model
from clew.flow._slicer._operators import COMPARING, CONVERTING, EQUATING, SHOWING
from clew.flow._slicer._things import NOTHING, WORLD, Arguments, Sort, Things

_Model = TypeVar("_Model", bound=Model)

MODELS: dict[str, Model] = {}


def model(function: _Model) -> _Model:
    """Enter a function among the models, under its name without the underscore."""
    MODELS[function.__name__.removeprefix("_")] = function
    return function


# Functions of values


@model
def _nothing(machine: Machine, arguments: Arguments) -> None:
    pass


@model
def _length(machine: Machine, arguments: Arguments) -> None:
    machine.test(arguments.all())


@model
def _equate(machine: Machine, arguments: Arguments) -> None:
    machine.observe(arguments.all(), EQUATING)


@model
def _show(machine: Machine, arguments: Arguments) -> None:
    machine.observe(arguments.all(), SHOWING)


@model
def _calculate(machine: Machine, arguments: Arguments) -> Things:
    return set(select(machine.observe(arguments.all() | machine.members(arguments.all()), CONVERTING), Sort.INSTANCE))


@model
def _compute(machine: Machine, arguments: Arguments) -> Things:
    return machine.observe(arguments.all(), ("__abs__", "__round__", "__index__"))


@model
def _arithmetic(machine: Machine, arguments: Arguments) -> Things:
    return union(machine.operate(name, arguments.at(0), arguments.all(1)) for name in ("divmod", "pow"))


@model
def _fold(machine: Machine, arguments: Arguments) -> None:
    elements = machine.iterate(arguments.all())
    machine.test(elements)
    machine.observe(elements & {WORLD}, CONVERTING)


@model
def _format(machine: Machine, arguments: Arguments) -> None:
    machine.contents(arguments.all())  # A replacement field may name any attribute.
    machine.observe(arguments.all() | machine.fields(arguments.all()), SHOWING)


@model
def _render(machine: Machine, arguments: Arguments) -> None:
    """Turn data into text, with help from callbacks."""
    made = machine.container(arguments.all())
    everything = machine.get(made)
    machine.put(made, machine.iterate(set(select(everything, Sort.CONTAINER))))
    functions = {thing for thing in arguments.all() if thing.sort is not Sort.CONTAINER}
    machine.put(made, machine.call(functions, Arguments.of(spread=everything)))
    machine.observe(everything, SHOWING + COMPARING)


@model
def _parse(machine: Machine, arguments: Arguments) -> Things:
    if arguments.keywords or arguments.spread:
        return machine.escape(arguments.all())
    return {machine.container({machine.container()})}


@model
def _print(machine: Machine, arguments: Arguments) -> None:
    machine.observe(arguments.unnamed(), SHOWING)
    machine.call(
        machine.load(arguments.named("file"), "write") | machine.load(arguments.named("file"), "flush"), Arguments()
    )
    if machine.survey.captures_output:
        machine.escape(NOTHING)


@model
def _exit(machine: Machine, arguments: Arguments) -> None:
    machine.unit.throws = True
    machine.raise_in(machine.unit.home, _exception(machine, arguments))


# Functions of containers


def _compare(machine: Machine, elements: Things, arguments: Arguments) -> None:
    machine.observe(elements | machine.call(arguments.named("key"), Arguments.of(elements)), COMPARING)


@model
def _copy(machine: Machine, arguments: Arguments) -> Things:
    return {machine.container(machine.iterate(arguments.all()))}


@model
def _sorted(machine: Machine, arguments: Arguments) -> Things:
    elements = machine.iterate(arguments.unnamed())
    _compare(machine, elements, arguments)
    return {machine.container(elements)}


def _mapping(machine: Machine, arguments: Arguments, start: int = 0) -> Things:
    """Return the keys and values that arguments give to `dict`."""
    entries = machine.entries(arguments.unnamed(start))
    machine.observe(entries, EQUATING)
    return union([entries, machine.iterate(entries), arguments.spread, *(things for _, things in arguments.keywords)])


@model
def _dict(machine: Machine, arguments: Arguments) -> Things:
    return {machine.container(_mapping(machine, arguments))}


@model
def _dict_with_factory(machine: Machine, arguments: Arguments) -> Things:
    factories = arguments.at(0)
    # The factory's products are named after the call as well, so the dictionary needs a name of its own.
    made = machine.call(factories, Arguments()) | _mapping(machine, arguments, 1)
    return {machine.container(made, lazy=True, part="defaults")}


@model
def _choose(machine: Machine, arguments: Arguments) -> Things:
    several = len(arguments.positional) != 1 or arguments.spread
    candidates = (
        machine.iterate(arguments.at(0)) | arguments.named("default") | (arguments.unnamed() if several else set())
    )
    _compare(machine, candidates, arguments)
    return candidates


@model
def _next(machine: Machine, arguments: Arguments) -> Things:
    for iterator in select(arguments.at(0), Sort.OPAQUE):
        machine.lend(iterator, NOTHING, is_receiver=True)
    return machine.iterate(arguments.at(0)) | arguments.unnamed(1)


@model
def _sum(machine: Machine, arguments: Arguments) -> Things:
    partial_sums = machine.container(machine.iterate(arguments.at(0)) | arguments.all(1), part="sums")
    terms = machine.get(partial_sums)
    machine.put(partial_sums, machine.operate("add", terms, terms))
    return terms


@model
def _iter(machine: Machine, arguments: Arguments) -> Things:
    source = arguments.at(0)
    called = machine.call(source, Arguments()) if len(arguments.positional) != 1 else NOTHING
    own = union(machine.special(instance, "__iter__", Arguments()) for instance in select(source, Sort.INSTANCE))
    machine.test(source)
    return {machine.container(machine.iterate(source) | called, lazy=True, part="iterator"), *own}


@model
def _pairs(machine: Machine, arguments: Arguments) -> Things:
    return {machine.container({machine.container(machine.iterate(arguments.all()), part="pair")}, lazy=True)}


@model
def _map(machine: Machine, arguments: Arguments, keep: bool = False) -> Things:
    elements = machine.iterate(arguments.unnamed(1))
    results = machine.call(arguments.at(0), Arguments.of(spread=elements))
    if keep:
        machine.test(elements | results)
    return {machine.container(elements if keep else results, lazy=True, part="iterator")}


@model
def _filter(machine: Machine, arguments: Arguments) -> Things:
    return _map(machine, arguments, keep=True)


@model
def _chain(machine: Machine, arguments: Arguments) -> Things:
    return {machine.container(machine.iterate(arguments.all()), lazy=True, part="iterator")}


@model
def _repeat(machine: Machine, arguments: Arguments) -> Things:
    return {machine.container(arguments.all(), lazy=True, part="iterator")}


@model
def _flatten(machine: Machine, arguments: Arguments) -> Things:
    return _chain(machine, Arguments.of(machine.iterate(arguments.all())))


@model
def _combine(machine: Machine, arguments: Arguments) -> Things:
    """Make an iterator that may nest, call, add and compare its arguments and their elements in any way."""
    made = machine.container(arguments.all(), lazy=True, part="iterator")
    pool = machine.get(made)
    results = machine.call(arguments.all(), Arguments.of(spread=pool)) | machine.operate("add", pool, pool)
    machine.put(made, {made} | machine.iterate(pool) | results)
    machine.observe(pool, COMPARING)
    return {made}


@model
def _reduce(machine: Machine, arguments: Arguments) -> Things:
    values = machine.container(machine.iterate(arguments.at(1)) | arguments.all(2), part="values")
    machine.put(values, machine.call(arguments.at(0), Arguments.of(spread=machine.get(values))))
    return machine.get(values)


# Methods of containers. The receiver is the first argument.


def _hold(machine: Machine, arguments: Arguments, things: Things) -> None:
    for receiver in arguments.at(0):
        if receiver.sort in (Sort.CONTAINER, Sort.OPAQUE):
            machine.put(receiver, things)
        elif receiver.sort in (Sort.WORLD, Sort.INSTANCE):
            machine.escape({receiver, *things})


@model
def _append(machine: Machine, arguments: Arguments) -> None:
    _hold(machine, arguments, arguments.all(1))


@model
def _add(machine: Machine, arguments: Arguments) -> None:
    machine.observe(arguments.at(1), EQUATING)
    _hold(machine, arguments, as_keys(arguments.at(1)))


@model
def _extend(machine: Machine, arguments: Arguments) -> None:
    _hold(machine, arguments, machine.iterate(arguments.all(1)))


@model
def _update(machine: Machine, arguments: Arguments) -> None:
    _hold(machine, arguments, _mapping(machine, arguments, 1))


@model
def _get(machine: Machine, arguments: Arguments) -> Things:
    machine.observe(arguments.at(1), EQUATING)
    containers = select(arguments.at(0), Sort.CONTAINER)
    others = machine.iterate(arguments.at(0).difference(containers))
    return union([*map(machine.values_in, containers), others, arguments.all(2)])


@model
def _setdefault(machine: Machine, arguments: Arguments) -> Things:
    _hold(machine, arguments, as_keys(arguments.at(1)) | arguments.all(2))
    return _get(machine, arguments)


@model
def _popitem(machine: Machine, arguments: Arguments) -> Things:
    return {machine.container(machine.iterate(arguments.at(0)), part="pair")}


@model
def _search(machine: Machine, arguments: Arguments) -> None:
    _compare(machine, machine.iterate(arguments.all()) | arguments.unnamed(1), arguments)


@model
def _heap(machine: Machine, arguments: Arguments) -> Things:
    _hold(machine, arguments, arguments.unnamed(1))
    elements = machine.iterate(arguments.at(0))
    _compare(machine, elements, arguments)
    return elements


@model
def _copy_of(machine: Machine, arguments: Arguments) -> Things:
    # The copy of a `defaultdict` shares its factory, so it goes by the same name.
    return _copy(machine, arguments) | {thing for thing in arguments.at(0) if thing.detail}


@model
def _first(machine: Machine, arguments: Arguments) -> Things:
    return arguments.at(0)


@model
def _last(machine: Machine, arguments: Arguments) -> Things:
    return arguments.all(1)


@model
def _fromkeys(machine: Machine, arguments: Arguments) -> Things:
    return {machine.container(machine.iterate(arguments.at(0) | arguments.at(1)) | arguments.all(1))}


@model
def _send(machine: Machine, arguments: Arguments) -> Things:
    for generator in arguments.at(0):
        machine.store.write((generator, Slot.SENT), arguments.all(1))
    return machine.iterate(arguments.at(0))


@model
def _throw(machine: Machine, arguments: Arguments) -> Things:
    exceptions = machine.throw(arguments.at(1))
    for generator in select(arguments.at(0), Sort.CONTAINER):
        machine.raise_in(generator.detail.home if generator.detail else machine.unit.home, exceptions)
    return machine.iterate(arguments.at(0)) | machine.result_of(arguments.at(0))


# Objects and classes


@model
def _exception(machine: Machine, arguments: Arguments) -> Things:
    # Those that hold no object are many, and are of a kind of their own.
    instance = machine.store.thing(
        Sort.INSTANCE, (machine.site, machine.unit.home) if arguments.all() else machine.unit
    )
    machine.keep(instance, arguments)
    return {instance}


@model
def _new(machine: Machine, arguments: Arguments) -> Things:
    made = {machine.allocate(cls) for cls in select(arguments.at(0), Sort.CLASS)}
    for instance in made:
        for part in machine.base_part(instance):
            machine.put(part, arguments.all(1))
        if machine.is_record(instance.detail):
            machine.keep(instance, Arguments.of(spread=arguments.all(1)))
    others = arguments.at(0) - set(select(arguments.at(0), Sort.CLASS))
    is_exposed = any(WORLD in machine.lookup(instance.detail, "__new__") for instance in made)
    return made | (machine.escape(arguments.all() | made) if others or is_exposed else NOTHING)


@model
def _group(machine: Machine, arguments: Arguments) -> Things:
    machine.raise_in(machine.unit.home, machine.iterate(arguments.at(1)))
    return _exception(machine, arguments)


@model
def _handled(machine: Machine, arguments: Arguments) -> Things:
    is_handling = machine.unit.home and machine.unit.home.routine.is_in_handler(machine.site)
    machine.store.note((machine.unit.home, Slot.RAISED) if is_handling else Slot.RAISED)
    return machine.raised() if is_handling else machine.all_raised()


@model
def _exc_info(machine: Machine, arguments: Arguments) -> Things:
    exceptions = _handled(machine, arguments)
    return {machine.container({*exceptions, *machine.type_of(exceptions), *machine.consult(())})}


@model
def _traceback(machine: Machine, arguments: Arguments) -> Things:
    return machine.escape(_handled(machine, arguments) | arguments.all())


def _name_argument(machine: Machine, arguments: Arguments) -> Any:
    is_written = isinstance(machine.site, ast.Call) and len(machine.site.args) > 1 and len(arguments.positional) > 1
    return machine.site.args[1] if is_written else None


def _attribute_names(machine: Machine, arguments: Arguments) -> Iterable[str | None]:
    """Return what the second argument may be: a literal, the project's names with some prefix, or any name."""
    match machine.unit.home and machine.unit.home.routine.value_of(_name_argument(machine, arguments)):
        case ast.Constant(str(name)):
            return [name]
        case ast.BinOp(ast.Constant(str(text)), ast.Add() | ast.Mod()) | ast.JoinedStr([ast.Constant(str(text)), *_]):
            if (prefix := text.partition("%")[0]).strip("_"):
                known = machine.survey.members | machine.survey.assigned
                is_open = any(owner.sort not in (Sort.INSTANCE, Sort.CLASS) for owner in arguments.at(0))
                return [None] if is_open else [prefix, *sorted(name for name in known if name.startswith(prefix))]
    return [None]


@model
def _getattr(machine: Machine, arguments: Arguments) -> Things:
    machine.unit.catches = True
    names = _attribute_names(machine, arguments)
    found = (machine.load(arguments.at(0), name) | machine.string_method(name or "") for name in names)
    return union(found) | arguments.unnamed(2)


@model
def _setattr(machine: Machine, arguments: Arguments) -> None:
    name = _name_argument(machine, arguments)
    literal = name.value if isinstance(name, ast.Constant) and isinstance(name.value, str) else None
    is_special = literal and literal[-2:] == "__"  # Those are looked up by name only if the text assigns them.
    machine.assign(arguments.at(0), None if is_special else literal, arguments.at(2))


@model
def _type(machine: Machine, arguments: Arguments) -> Things:
    return machine.type_of(arguments.at(0)) if len(arguments.positional) == 1 else machine.escape(arguments.all())


@model
def _isinstance(machine: Machine, arguments: Arguments) -> None:
    machine.observe(arguments.at(1), ())
    # A protocol or an abstract class may look at anything, and the project's classes may be registered with one.
    is_ours = any(thing.sort in (Sort.INSTANCE, Sort.CLASS) for thing in arguments.at(0))
    for cls in arguments.at(1):
        is_unknown = cls is WORLD or (
            is_ours and cls.sort is Sort.LIBRARY and machine.table.find(cls.site) in (None, "mixin")
        )
        if is_unknown or (cls.sort is Sort.CLASS and WORLD in machine.lookup(cls, "__instancecheck__")):
            machine.consult(["__instancecheck__", "__subclasshook__"])


@model
def _super(machine: Machine, arguments: Arguments) -> Things:
    receivers = [thing for thing in arguments.at(1) if thing.sort in (Sort.INSTANCE, Sort.CLASS)]
    supers = {machine.store.thing(Sort.SUPER, cls, receiver) for cls in arguments.at(0) for receiver in receivers}
    return supers | (arguments.at(1) & {WORLD})


def _wrap(machine: Machine, arguments: Arguments, how: str) -> Things:
    wrapper = machine.store.thing(Sort.WRAPPER, (machine.site, machine.unit.home), how)
    for position, (role, keyword) in enumerate({"getter": "fget", "setter": "fset", "deleter": "fdel"}.items()):
        machine.put(wrapper, arguments.at(position) | arguments.named(keyword), role)
    return {wrapper}


@model
def _classmethod(machine: Machine, arguments: Arguments) -> Things:
    return _wrap(machine, arguments, "classmethod")


@model
def _property(machine: Machine, arguments: Arguments) -> Things:
    return _wrap(machine, arguments, "property")


@model
def _staticmethod(machine: Machine, arguments: Arguments) -> Things:
    return _wrap(machine, arguments, "staticmethod")


@model
def _decorator(machine: Machine, arguments: Arguments) -> Things:
    return {machine.modelled("first")}


@model
def _memoised(machine: Machine, arguments: Arguments) -> Things:
    functions = set(select(arguments.at(0), Sort.FUNCTION))
    for function in functions:
        machine.store.write((function, Slot.CALLS), {function})
    return functions | (machine.escape(others) if (others := arguments.at(0) - functions) else NOTHING)


@model
def _memoise(machine: Machine, arguments: Arguments) -> Things:
    """`lru_cache` is a decorator, and also makes one."""
    return _memoised(machine, arguments) | (
        {machine.modelled("memoised")} if type(machine.site) is ast.Call else NOTHING
    )


@model
def _memoised_property(machine: Machine, arguments: Arguments) -> Things:
    return _property(machine, Arguments.of(_memoised(machine, arguments)))


@model
def _dataclass(machine: Machine, arguments: Arguments) -> Things:
    for cls in arguments.at(0):
        machine.store.write((cls, Slot.RECORD), {cls})
    return arguments.at(0) if arguments.positional else {machine.modelled("dataclass"), *arguments.spread}


@model
def _field(machine: Machine, arguments: Arguments) -> Things:
    factories = arguments.named("default_factory")
    built_in = set(select(factories, Sort.LIBRARY))
    others = machine.escape(factories - built_in) if factories - built_in else NOTHING
    return arguments.named("default") | machine.call(built_in, Arguments()) | others
