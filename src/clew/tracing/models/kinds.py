"""How the engine is to read the instances of each type."""

from collections.abc import Container

from clew.tracing._engine import KINDS
from clew.tracing.models.names import attribute, bases, is_generated, is_traced, members, module_name, type_name

# A type takes the kind of the first of its bases that is listed.
_TYPES = {
    # Cannot be changed, or are none of our business.
    "ATOM": """
        builtins: int float complex str bytes range NoneType NotImplementedType ellipsis code frame traceback
            member_descriptor getset_descriptor method_descriptor wrapper_descriptor classmethod_descriptor
        re: Pattern Match
        datetime: date time timedelta timezone
        zoneinfo: ZoneInfo
        fractions: Fraction
        pathlib pathlib._local: PurePath
        enum: Enum
        uuid: UUID
        numpy: dtype generic ufunc
        typing: _Final TypeVar
        types: GenericAlias UnionType
        weakref: ReferenceType
        clew.tracing._engine: Frame
    """,
    "CONTEXTUAL": "decimal: Decimal",
    "LIST": "builtins: list \n collections: deque",
    "TUPLE": "builtins: tuple",
    "DICT": "builtins: dict frozendict",
    "DEFAULT_DICT": "collections: defaultdict",
    "SET": "builtins: set frozenset",
    # Hold items without looking at them.
    "BOX": "queue asyncio.queues: Queue \n _queue: SimpleQueue \n _contextvars: ContextVar",
    "LIBRARY": "queue asyncio.queues: PriorityQueue",
    # Attributes, which generated methods compare and print.
    "RECORD": "types: SimpleNamespace \n argparse: Namespace",
    "THREAD_LOCAL": "_thread: _local",
    # Keep their own position, so reading one does not change what it reads from.
    "READER": "_io: BufferedReader \n sqlite3: Cursor",
    # Lead to half the process, and say nothing of the value that refers to them.
    "SEALED": """
        asyncio.events: AbstractEventLoop
        _thread: lock RLock
        logging: Logger Manager
        _contextvars: Context
        concurrent.futures._base: Executor
        _pytest.config: Config
        _pytest.nodes: Node
        _pytest.fixtures: FixtureRequest
        unittest.case: _Outcome
        clew.tracing.models.plans.steps: State
    """,
    "PROMISE": "concurrent.futures._base: Future",
    # Share a shadow with what `plans.stands_for` says.
    "ALIAS": """
        builtins: memoryview
        numpy: ndarray flatiter void
        _io: FileIO
        decimal: Context
        logging: LogRecord
        multiprocessing.pool: ApplyResult IMapIterator
    """,
    # Iterators and views: over one container; over a dict's keys; over other iterators, without looking at the items.
    "CURSOR": """
        builtins: list_iterator list_reverseiterator tuple_iterator set_iterator range_iterator longrange_iterator
            str_iterator str_ascii_iterator bytes_iterator dict_values dict_items dict_valueiterator dict_itemiterator
            dict_reversevalueiterator dict_reverseitemiterator odict_iterator mappingproxy
        collections _collections: _deque_iterator _deque_reverse_iterator
    """,
    "KEYS": "builtins: dict_keys dict_keyiterator dict_reversekeyiterator",
    "WRAPPER": """
        builtins: enumerate zip reversed iterator
        itertools: count cycle repeat islice pairwise batched zip_longest product permutations combinations
            combinations_with_replacement _grouper
    """,
    # Iterators that pass each item to a function; that also test or keep what it returns; that unpack each item.
    "PIPE": "builtins: map",
    "SIEVE": """
        builtins: filter callable_iterator
        itertools: filterfalse takewhile dropwhile compress accumulate groupby
    """,
    "FLATTENER": "itertools: chain starmap",
    # Only pass a request on, and have no state of their own.
    "RELAY": """
        builtins: async_generator_asend async_generator_athrow async_generator_wrapped_value coroutine_wrapper
            anext_awaitable slice
        _asyncio: FutureIter
    """,
    # Do nothing but run a generator.
    "DRIVER": "contextlib: _GeneratorContextManagerBase",
    "GENERATOR": "builtins: generator coroutine async_generator",
    "FUNCTION": "builtins: function",
    "METHOD": "builtins: method",
    "BUILTIN": "builtins: builtin_function_or_method",
    "PARTIAL": "functools: partial",
    "CLASS": "builtins: type",
    "MODULE": "builtins: module",
}
_INERT = frozenset(("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"))
_NOT_BEHAVIOUR = frozenset(
    f"__{name}__"
    for name in "init new init_subclass class_getitem subclasshook annotate_func replace getstate setstate".split()  # noqa: SIM905
)


def _read_types() -> dict[str, int]:
    kinds = {}
    modules: list[str] = []
    for kind, text in _TYPES.items():
        for line in text.splitlines():
            heading, _, names = line.rpartition(":")
            modules = heading.split() or modules
            kinds.update({f"{module}.{name}": KINDS[kind] for module in modules for name in names.split()})
    return kinds


_KINDS = _read_types()


def kind_of(cls: type, traced_modules: Container[str]) -> int:
    """Return a listed kind, or else go by how a library can use the instances.

    They are OWN if that is only through traced methods, RECORD if also through generated ones, and otherwise LIBRARY.
    """
    for base in bases(cls):
        if type_name(base) in _KINDS:
            return _KINDS[type_name(base)]
    classes = [base for base in bases(cls) if type_name(base) not in _INERT]
    untraced = [method for base in classes for method in _untraced_behaviour(base)]
    if not all(_is_own(base, traced_modules) for base in classes) or not all(map(is_generated, untraced)):
        return KINDS["LIBRARY"]
    return KINDS["RECORD" if untraced else "OWN"]


def _is_own(cls: type, traced_modules: Container[str]) -> bool:
    fields = "__dataclass_fields__" in members(cls)
    return fields or module_name(cls) in traced_modules or any(map(is_traced, members(cls).values()))


def _untraced_behaviour(cls: type) -> list[object]:
    """Return its untraced special methods, but for those of `total_ordering`, which only call the others."""
    special = (value for name, value in members(cls).items() if type(name) is str and _is_behaviour(name))
    untraced = (value for value in special if callable(value) and not is_traced(value))
    return [
        value for value in untraced if type(name := attribute(value, "__module__")) is not str or name != "functools"
    ]


def _is_behaviour(name: str) -> bool:
    return name.startswith("__") and name not in _NOT_BEHAVIOUR
