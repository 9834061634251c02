"""The notation of library models. docs/library-models.md is its manual."""

from collections.abc import Collection
from typing import Any, NamedTuple

from clew.catalogue.vocabulary import effect
from clew.errors import ClewError

_POSITIONS = 4

# What users may write, and so what cannot change.
_PUBLIC_WORDS = {
    "ref": 0,
    "shape": effect("SHAPE"),
    "items": effect("ITEMS"),
    "value": effect("VALUE"),
    "all": effect("ALL"),
    "changes": effect("ITEMS CHANGE"),
    "writes": effect("CHANGE"),
    "wrecks": effect("ALL WRECK BOUNDED KEEPS"),
    "calls": effect("CALLS"),
    "keeps": effect("VALUE BOUNDED KEEPS"),
}
_PUBLIC_OPTIONS = ("reads", "writes", "assumes")

_WORDS = _PUBLIC_WORDS | {
    "operates": effect("ITEMS CHANGES_INSIDE"),
    "keyed": effect("VALUE BY_KEY"),
    "fields": effect("ITEMS FIELDS"),
    "near": effect("BOUNDED"),
    "each": effect("EACH"),
    "whole": effect("WHOLE"),
    "looks": effect("LOOKS_UP"),
}
_SWITCHES = ("feedback", "oracle", "inexact")
_NAMING = {"as": "special", "plan": "plan", "assumes": "assumption"}
_OPTIONS = ("reads", "writes", *_NAMING, *_SWITCHES)


class Row(NamedTuple):
    """What one callable does."""

    positional: tuple[int, ...]
    keywords: dict[str, int]
    other_keywords: int
    itself: int
    reads: tuple[str, ...] = ()
    """Names of state outside the arguments."""
    writes: tuple[str, ...] = ()
    special: str | None = None
    """The engine's routine that follows the call by key or by index."""
    plan: str | None = None
    """The function that works out from the arguments what else is touched."""
    assumption: str | None = None
    feedback: bool = False
    oracle: bool = False
    inexact: bool = False
    """Whether the call may use its library's own state. It changes that if nothing else can come of it."""

    def for_parameters(self, names: tuple[str, ...]) -> "Row":
        """Make each parameter have one effect, whether it is given by position or by name."""
        positional = list(self.positional)
        keywords = {name: positional[min(place, _POSITIONS - 1)] for place, name in enumerate(names)}
        for place, name in enumerate(names):
            positional[min(place, _POSITIONS - 1)] |= self.keywords.get(name, 0)
        return self._replace(positional=tuple(positional), keywords=keywords | self.keywords)

    def prying(self) -> "Row":
        """Return the row of a callable that may look into a library's object without calling its methods."""

        def widened(effects: int) -> int:
            return effects and effects | effect("PRYING")

        keywords = {name: widened(effects) for name, effects in self.keywords.items()}
        return self._replace(
            positional=tuple(map(widened, self.positional)),
            keywords=keywords,
            other_keywords=widened(self.other_keywords),
            itself=widened(self.itself),
        )

    def as_initializer(self) -> "Row":
        """Return the row of `__init__`, given that of its class."""
        *first, third, rest = self.positional
        return self._replace(positional=(_WORDS["writes"], *first, third | rest), special=None)


def parse_row(text: str, *, public: bool = False) -> Row:
    """Parse `ARGUMENT, ..., NAME=ARGUMENT, ... [; OPTION]...`. With `public`, allow only what users are promised."""

    def fail(problem: str) -> ClewError:
        return ClewError(f"the model {text!r} {problem}")

    def known(word: str, choices: Collection[str]) -> str:
        if word not in choices:
            raise fail(f"has the unknown word {word!r}; expected one of {', '.join(choices)}")
        return word

    arguments, *options = text.split(";")
    positional: list[int] = []
    keywords: dict[str, int] = {}
    for argument in arguments.split(","):
        name, equals, words = map(str.strip, argument.rpartition("="))
        if not words:
            raise fail("has an argument with no word; 'ref' is the word for one that is left alone")
        if equals and not (name.isidentifier() or name == "**"):
            raise fail(f"has {name!r} where the name of a parameter should be")
        effects = 0
        for word in words.split():
            effects |= _WORDS[known(word, _PUBLIC_WORDS if public else _WORDS)]
        if equals:
            keywords[name] = effects
        else:
            positional.append(effects)
    if not 0 < len(positional) <= _POSITIONS:
        raise fail(f"must describe from 1 to {_POSITIONS} positional arguments")
    positional += positional[-1:] * (_POSITIONS - len(positional))
    others, itself = keywords.pop("**", positional[-1]), keywords.pop("itself", 0)

    fields: dict[str, Any] = {}
    for option in options:
        word, _, rest = option.strip().partition(" ")
        if known(word, _PUBLIC_OPTIONS if public else _OPTIONS) in _SWITCHES:
            fields[word] = True
        elif not rest:
            raise fail(f"has nothing after {word!r}")
        elif word in _NAMING:
            fields[_NAMING[word]] = rest
        else:
            fields[word] = (*fields.get(word, ()), *rest.split())
    return Row(tuple(positional), keywords, others, itself, **fields)


def check_own_row(name: str, text: str) -> None:
    """Refuse what a user may not write."""
    parts = name.removesuffix(".*").split(".")
    if "." not in name or not all(part.isidentifier() or part in ("<locals>", "<lambda>") for part in parts):
        raise ClewError("the key must be a dotted name that begins with a module, and may end in '.*'")
    parse_row(text, public=True)
