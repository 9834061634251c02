"""The terms in which the catalogue describes calls and types. The engine has a constant for each."""

EFFECTS = {
    # How far an argument is read. Each includes the one before, so `|` takes the greater.
    "SHAPE": 1,
    "ITEMS": 3,
    "VALUE": 7,
    "ALL": 15,
    "CHANGE": 1 << 4,
    "WRECK": 1 << 5,
    "CALLS": 1 << 6,
    "KEEPS": 1 << 7,
    "BOUNDED": 1 << 8,
    "BY_KEY": 1 << 9,
    "AGAIN": 1 << 10,
    "SEEPS": 1 << 11,
    "RESET": 1 << 12,
    "EACH": 1 << 13,
    "FIELDS": 1 << 14,
    "TWICE": 1 << 15,
}
"""What a call does to an argument."""


def effect(names: str) -> int:
    return sum(EFFECTS[name] for name in names.split())


CHANGING = effect("CHANGE WRECK SEEPS")
"""The effects that may change an argument."""

KINDS = {
    "UNKNOWN": "not yet asked about",
    "ATOM": "cannot be changed, or is none of our business",
    "CONTEXTUAL": "an atom whose operations read a context",
    "LIST": "items by index",
    "TUPLE": "items by index, which cannot be changed",
    "DICT": "items by key",
    "DEFAULT_DICT": "a dict that a lookup may add to",
    "SET": "keys alone",
    "OWN": "attributes, which only traced code uses",
    "RECORD": "attributes, which generated methods compare and print",
    "THREAD_LOCAL": "attributes, for each thread",
    "LIBRARY": "one whole, which a library may read or change",
    "BOX": "holds items without looking at them",
    "READER": "keeps its own position, so reading it does not change what it reads from",
    "SEALED": "leads to half the process, and says nothing of the value that refers to it",
    "PROMISE": "a result that another thread gives",
    "ALIAS": "shares a shadow with the object that it stands for",
    "CURSOR": "an iterator or a view over one container",
    "KEYS": "the same, over a dict's keys",
    "WRAPPER": "an iterator over other iterators, which does not look at the items",
    "PIPE": "an iterator that passes each item to a function",
    "SIEVE": "one that also tests or keeps what the function returns",
    "FLATTENER": "an iterator that unpacks each item",
    "RELAY": "only passes a request on, and has no state of its own",
    "DRIVER": "does nothing but run a generator",
    "GENERATOR": "a generator or a coroutine",
    "FUNCTION": "a Python function",
    "METHOD": "a bound method",
    "BUILTIN": "a C function",
    "PARTIAL": "a callable with some of its arguments",
    "CLASS": "a class",
    "MODULE": "a module",
}
"""How the instances of a type are read."""
