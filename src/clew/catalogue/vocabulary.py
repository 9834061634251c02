"""The terms in which the catalogue describes calls and types. The engine has a constant for each."""

EFFECTS = {
    # How far an argument is read. Each includes the one before, so `|` takes the greater.
    "SHAPE": 1,
    "ITEMS": 3,
    "VALUE": 7,
    "ALL": 15,
    "CHANGE": 1 << 4,
    "WRECK": 1 << 5,  # changes all that it can reach
    "CALLS": 1 << 6,
    "KEEPS": 1 << 7,  # may call or resume it later
    "BOUNDED": 1 << 8,  # looks only so far into it
    "BY_KEY": 1 << 9,  # leaves looking into the items to a key function
    "AGAIN": 1 << 10,  # reads it as the call ends too, since the call may wait
    "CHANGES_INSIDE": 1 << 11,  # changes the library's own objects in it
    "RESET": 1 << 12,  # replaces all that it held
    "EACH": 1 << 13,  # iterates over it
    "FIELDS": 1 << 14,  # reads attributes without calling methods
    "TWICE": 1 << 15,  # reads the items of its items
    "WHOLE": 1 << 16,  # works through all of it, so that to read it each time costs no more than the call does
    "LOOKS_UP": 1 << 17,  # subscripts it, which may add to a defaultdict
    "PRYING": 1 << 18,  # is not bound to go through the traced methods of a library's object
}
"""What a call does to an argument."""


def effect(names: str) -> int:
    return sum(EFFECTS[name] for name in names.split())


CHANGING = effect("CHANGE WRECK CHANGES_INSIDE")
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
    "FOLLOWED": "the same, of a library whose code is traced",
    "RECORD": "attributes, which generated methods compare and print",
    "THREAD_LOCAL": "attributes, for each thread",
    "LIBRARY": "one whole, which a library may read or change",
    "BOX": "holds items without looking at them",
    "READER": "one whole, whose changes do not reach what it reads from",
    "TABLE": "the same, but that a column can be read or stored by itself",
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
    "GENERATOR": "a generator or a coroutine",
    "FUNCTION": "a Python function",
    "METHOD": "a bound method",
    "BUILTIN": "a C function",
    "PARTIAL": "a callable with some of its arguments",
    "CLASS": "a class",
    "MODULE": "a module",
}
"""How the instances of a type are read."""

SPECIALS = (
    *("NONE", "GET", "LOAD", "SET", "DELETE", "TAKE", "SET_DEFAULT", "ADD", "CONTAINS", "MERGE", "REORDER", "CLEAR"),
    *("APPEND", "APPEND_LEFT", "INSERT", "POP", "POP_LEFT", "EXTEND", "SLICE", "SEARCH", "SIFT", "HEAP"),
    *("GET_ATTRIBUTE", "SET_ATTRIBUTE", "SET_ATTRIBUTE_RAW", "DELETE_ATTRIBUTE", "DELETE_ATTRIBUTE_RAW", "ATTRIBUTES"),
    *("MEMO", "COPY", "TYPE", "FORMAT", "PARTIAL", "DEREFERENCE", "WATCH_DEATHS", "COLUMNS"),
)
"""The engine's routines for calls that act on only part of an argument. A row names one with `as`."""
