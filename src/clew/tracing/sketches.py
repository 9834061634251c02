"""Say in a few words what an object is, without running any of its code.

A sketch is a list: whether the object is immutable, and then markup and strings in turn. The strings stay apart so
that they can be hidden, once the run has shown which are secret.

    sketch({"cup": 2}) == [False, "{", "cup", ": 2}"]
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from clew.catalogue.secrets import is_secret
from clew.tracing.fields import MISSING, bases, field, field_names, name_of, qualified_name
from clew.tracing.recording.notes import LONGEST_TEXT, Text

_MOST_ITEMS = (4, 2, 0)
"""At each depth."""
_MOST_BITS = 200
_ON_HEAP, _IMMUTABLE = 1 << 9, 1 << 8
_BRACKETS = {"list": ("[", "]"), "tuple": ("(", ")"), "set": ("{", "}"), "dict": ("{", "}")}
_DATE, _TIME = "{year:04}-{month:02}-{day:02}", "{hour:02}:{minute:02}:{second:02}"


class _Sketcher:
    def __init__(self) -> None:
        self.parts: list[Text] = [True, ""]
        self._depth = 0
        self._secret: str | None = None

    def say(self, markup: str) -> None:
        self.parts[-1] += markup

    def string(self, text: str) -> None:
        text = str.__getitem__(text, slice(LONGEST_TEXT + 1))
        self.parts += {"secret": self._secret, "text": text} if self._secret else text, ""

    def any(self, value: Any) -> None:
        if value is None or type(value) is bool:
            return self.say(repr(value))
        known = {qualified_name(cls): cls for cls in bases(value)}
        name = next((name for name in (*_FIRST, *known) if name in known and name in _WAYS), None)
        before = list(self.parts)
        try:
            return _WAYS[name](self, value, known[name]) if name else self.fields(value)
        except (TypeError, ValueError, AttributeError, LookupError):  # a class that only has the name, or a new layout
            self.parts = [False, *before[1:]]
            return self.say(f"<{name_of(type(value))}>")

    def listed(
        self, opening: str, entries: Iterable[tuple[Any, Any]], count: int, closing: str, joint: str = ""
    ) -> None:
        """Each entry is a key or a field's name, which `joint` follows, and a value."""
        self.parts[0] = False
        shown, secret = list(islice(entries, _MOST_ITEMS[self._depth])), self._secret
        self.say(opening)
        self._depth += 1
        for index, (key, value) in enumerate(shown):
            self.say(", " * bool(index))
            if joint:
                self.say(key) if joint == "=" else self.any(key)
                self.say(joint)
            # In `["--token", text]` and in `("Cookie", text)`, an item is the name of the next.
            name = key if joint or not index else shown[index - 1][1]
            self._secret = secret or (name if type(name) is str and is_secret(name) else None)
            self.any(value)
            self._secret = secret
        self._depth -= 1
        if count > len(shown):
            self.say(", " * bool(shown) + "…" + (f" {count:,} in all" if joint != "=" else ""))
        self.say(closing)

    def container(self, value: Any, cls: Any) -> None:
        if cls is tuple and next(field_names(value), None):
            return self.fields(value)
        _natively(value, cls)
        opening, closing = _BRACKETS.get(name_of(cls), ("[", "]"))
        count = cls.__len__(value)
        if cls is list and count and any(list.__getitem__(value, 0) is each for each in _arguments()):
            return self.listed(f"<{count} of the program's arguments", (), 0, ">")
        closing = "," * (cls is tuple and count == 1) + closing
        if type(value) is not cls or name_of(cls) not in _BRACKETS or (cls is set and not count):
            opening, closing = f"{name_of(type(value))}({opening}", f"{closing})"
        if cls is dict:
            return self.listed(opening, dict.items(value), count, closing, ": ")
        return self.listed(opening, enumerate(cls.__iter__(value)), count, closing)

    def fields(self, value: object) -> None:
        names = [name for name in islice(field_names(value), 50) if not name.startswith("_")]
        found = [(name, held) for name in names if (held := field(value, name)) is not MISSING and not callable(held)]
        name = name_of(type(value))
        self.listed(f"{name}(" if found else f"<{name}", found, len(found), ")" if found else ">", "=")

    def integer(self, value: int, cls: type) -> None:
        bits = int.bit_length(value)
        self.say(int.__repr__(value) if bits <= _MOST_BITS else f"<int of {bits:,} bits>")

    def binary(self, value: Any, cls: Any) -> None:
        self.parts[0] &= type(_natively(value, cls)) is bytes
        self.say("b")
        self.string(cls.__getitem__(value, slice(LONGEST_TEXT + 1)).decode("latin-1"))

    def path(self, value: object, cls: type) -> None:
        parts = field(value, "_raw_paths")
        parts = list.copy(field(value, "_parts") if parts is MISSING else parts)
        self.say("Path(")
        self.string(os.path.join("", *(each for each in parts if type(each) is str)) or ".")
        self.say(")")

    def error(self, value: Any, cls: Any) -> None:
        arguments = cls.args.__get__(_natively(value, cls))
        self.listed(f"{name_of(type(value))}(", enumerate(arguments), len(arguments), ")")

    def array(self, value: Any, cls: Any) -> None:
        shape, kind = cls.shape.__get__(_natively(value, cls)), cls.dtype.__get__(value).type
        self.parts[0] = False
        self.say(f"<{name_of(type(value))} {shape} of {name_of(kind)}>")

    def table(self, value: object, cls: type) -> None:
        self.parts[0] = False
        shape = tuple(map(_length_of_index, list.__reversed__(field(field(value, "_mgr"), "axes"))))
        self.say(f"<{name_of(type(value))} {shape}>")


def _arguments() -> list[Any]:
    """Any of them may be a secret, so only those that the program goes on to use are shown."""
    arguments = vars(sys).get("argv")
    return arguments[:3] if type(arguments) is list else []


def _natively(value: Any, cls: type) -> Any:
    """Refuse a class that is written in Python, whose methods may be the program's."""
    if vars(type)["__flags__"].__get__(cls) & (_ON_HEAP | _IMMUTABLE) == _ON_HEAP:
        raise TypeError
    return value


def _length_of_index(index: object) -> int:
    codes = field(index, "_codes")
    held = [field(index, "_range"), *(list.__iter__(codes) if codes is not MISSING else ()), field(index, "_data")]
    array = next(each for each in held if each is not MISSING)
    if not qualified_name(type(array)).startswith(("builtins.", "numpy.", "pandas.")):
        raise TypeError
    return len(array)


def _saying(make: Callable[[Any, Any], str]) -> Callable[[_Sketcher, Any, Any], None]:
    return lambda sketcher, value, cls: sketcher.say(make(_natively(value, cls), cls)[:LONGEST_TEXT])


def _moment(form: str) -> Callable[[_Sketcher, Any, Any], None]:
    names = ("year", "month", "day", "hour", "minute", "second")
    return _saying(
        lambda value, cls: form.format_map({name: getattr(cls, name).__get__(value) for name in names if name in form})
    )


_FIRST = ("enum.Enum", "numpy.generic")
"""These say more than a base class that comes before them."""
_WAYS: dict[str, Callable[[_Sketcher, Any, Any], None]] = {
    **{qualified_name(cls): _Sketcher.container for cls in (list, tuple, set, frozenset, dict, deque)},
    **{qualified_name(cls): _saying(lambda value, cls: cls.__repr__(value)) for cls in (float, complex, range)},
    "builtins.int": _Sketcher.integer,
    "builtins.str": lambda sketcher, value, cls: sketcher.string(value),
    "builtins.bytes": _Sketcher.binary,
    "builtins.bytearray": _Sketcher.binary,
    "builtins.BaseException": _Sketcher.error,
    "decimal.Decimal": _saying(lambda value, cls: f"Decimal('{cls.__str__(value)}')"),
    "datetime.date": _moment(_DATE),
    "datetime.time": _moment(_TIME),
    "datetime.datetime": _moment(f"{_DATE} {_TIME}"),
    "datetime.timedelta": _saying(lambda value, cls: cls.__str__(value)),
    "enum.Enum": lambda sketcher, value, cls: sketcher.say(
        name_of(type(value)) + "." + str.__str__(field(value, "_name_"))
    ),
    "pathlib.PurePath": _Sketcher.path,
    "numpy.ndarray": _Sketcher.array,
    "numpy.generic": lambda sketcher, value, cls: sketcher.any(cls.item(_natively(value, cls))),
    "pandas.NDFrame": _Sketcher.table,
}


def sketch(value: object) -> list[Text]:
    sketcher = _Sketcher()
    sketcher.any(value)
    return sketcher.parts
