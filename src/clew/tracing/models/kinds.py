"""How the engine is to read the instances of each type."""

from collections.abc import Container

from clew.tracing._engine import KINDS
from clew.tracing.models.names import bases, is_traced, members, module_name, type_name

# A type takes the kind of the first of its bases that is listed.
_TYPES = {
    # Cannot be changed, or are none of our business.
    "ATOM": """
        builtins: int float complex str bytes range NoneType NotImplementedType ellipsis code frame traceback
            member_descriptor getset_descriptor method_descriptor wrapper_descriptor classmethod_descriptor
        re: Pattern Match
        datetime: date time timedelta timezone
        decimal: Decimal
        fractions: Fraction
        pathlib pathlib._local: PurePath
        enum: Enum
        uuid: UUID
        numpy: dtype generic ufunc
        typing: _Final TypeVar
        types: GenericAlias UnionType
        _thread: lock RLock
        weakref: ReferenceType
        clew.tracing._engine: Frame
    """,
    "LIST": "builtins: list \n collections: deque",
    "TUPLE": "builtins: tuple",
    "DICT": "builtins: dict frozendict",
    "DEFAULT_DICT": "collections: defaultdict",
    "SET": "builtins: set frozenset",
    "THREAD_LOCAL": "_thread: _local",
    # Lead to half the process, and say nothing of the value that refers to them.
    "SEALED": """
        asyncio.events: AbstractEventLoop
        logging: Logger Manager
        _contextvars: Context
        concurrent.futures._base: Executor
        _pytest.config: Config
        _pytest.nodes: Node
        _pytest.fixtures: FixtureRequest
        unittest.case: _Outcome
        clew.tracing.models.plans: State
    """,
    # Share a shadow with what `plans.stands_for` says.
    "ALIAS": """
        numpy: ndarray
        _io: FileIO
        concurrent.futures._base: Future
        multiprocessing.pool: ApplyResult IMapIterator
    """,
    # Iterators and views: over one container; over a dict's keys; over other iterators, without looking at the items.
    "CURSOR": """
        builtins: list_iterator list_reverseiterator tuple_iterator set_iterator range_iterator longrange_iterator
            str_iterator str_ascii_iterator bytes_iterator dict_values dict_items dict_valueiterator dict_itemiterator
            dict_reversevalueiterator dict_reverseitemiterator odict_iterator
        collections _collections: _deque_iterator _deque_reverse_iterator
    """,
    "KEYS": "builtins: dict_keys dict_keyiterator dict_reversekeyiterator",
    "WRAPPER": """
        builtins: enumerate zip reversed iterator
        itertools: count cycle repeat islice pairwise batched zip_longest product permutations combinations
            combinations_with_replacement
    """,
    "PIPE": "builtins: map filter \n itertools: chain filterfalse takewhile dropwhile compress",
    # Only pass a request on, and have no state of their own.
    "RELAY": """
        builtins: async_generator_asend async_generator_athrow async_generator_wrapped_value coroutine_wrapper
            anext_awaitable slice
        _asyncio: FutureIter
    """,
    "GENERATOR": "builtins: generator coroutine async_generator",
    "FUNCTION": "builtins: function",
    "METHOD": "builtins: method",
    "BUILTIN": "builtins: builtin_function_or_method",
    "CLASS": "builtins: type",
    "MODULE": "builtins: module",
}
_INERT = frozenset(("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"))
_NOT_BEHAVIOUR = frozenset(
    ("__init__", "__new__", "__init_subclass__", "__class_getitem__", "__subclasshook__", "__annotate_func__")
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
    """Return a listed kind; or OWN, if a library can use its instances only through traced methods; or LIBRARY."""
    for base in bases(cls):
        if type_name(base) in _KINDS:
            return _KINDS[type_name(base)]
    own = all(type_name(base) in _INERT or _is_own(base, traced_modules) for base in bases(cls))
    return KINDS["OWN" if own else "LIBRARY"]


def _is_own(cls: type, traced_modules: Container[str]) -> bool:
    if module_name(cls) not in traced_modules and not any(map(is_traced, members(cls).values())):
        return False
    special = (value for name, value in members(cls).items() if name[:2] == "__" and name not in _NOT_BEHAVIOUR)
    return all(is_traced(value) or not callable(value) for value in special)
