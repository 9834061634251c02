"""The notation of library models. docs/library-models.md is its manual."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from clew.errors import ClewError
from clew.tracing._engine import EFFECTS, FLAGS, SPECIALS, Model
from clew.tracing.models.plans import PLANS, Step, state

_POSITIONS = 4
_T = TypeVar("_T")


def _effect(names: str) -> int:
    return sum(EFFECTS[name] for name in names.split())


# What users may write, and so what cannot change.
_PUBLIC_WORDS = {
    "ref": 0,
    "shape": _effect("SHAPE"),
    "items": _effect("ITEMS"),
    "value": _effect("VALUE"),
    "all": _effect("ALL"),
    "changes": _effect("ITEMS CHANGE"),
    "writes": _effect("CHANGE"),
    "wrecks": _effect("ALL WRECK BOUNDED KEEPS"),
    "calls": _effect("CALLS"),
    "keeps": _effect("VALUE BOUNDED KEEPS"),
}
_PUBLIC_OPTIONS = ("reads", "writes", "assumes")

_WORDS = _PUBLIC_WORDS | {
    "operates": _effect("ITEMS SEEPS"),
    "keyed": _effect("VALUE BY_KEY"),
    "fields": _effect("ITEMS FIELDS"),
    "near": _effect("BOUNDED"),
    "each": _effect("EACH"),
}
_FLAGS = {"feedback": FLAGS["FEEDS_BACK"], "oracle": FLAGS["ORACLE"]}
_STATE = {"reads": _effect("ITEMS AGAIN"), "writes": _effect("CHANGE")}
_SPECIALS = {name.lower(): number for name, number in SPECIALS.items()}
_OPTIONS = (*_PUBLIC_OPTIONS, *_FLAGS, "as", "plan")
CHANGING = _effect("CHANGE WRECK SEEPS")


class Row(NamedTuple):
    """What one callable does."""

    positional: tuple[int, ...]
    keywords: dict[str, int]
    other_keywords: int
    itself: int
    special: int = 0
    flags: int = 0
    steps: tuple[Step, ...] = ()
    plan: Callable[..., tuple[Step, ...]] | None = None
    assumption: str | None = None

    def for_parameters(self, names: tuple[str, ...]) -> "Row":
        """Make each parameter have one effect, whether it is given by position or by name."""
        positional = list(self.positional)
        keywords = {name: positional[min(place, _POSITIONS - 1)] for place, name in enumerate(names)}
        for place, name in enumerate(names[:_POSITIONS]):
            positional[place] |= self.keywords.get(name, 0)
        return self._replace(positional=tuple(positional), keywords=keywords | self.keywords)

    def as_initializer(self) -> "Row":
        """Return the row of `__init__`, given that of its class."""
        *first, third, rest = self.positional
        plan = self.plan
        return self._replace(
            positional=(_WORDS["writes"], *first, third | rest),
            plan=plan and (lambda callee, arguments, keywords: plan(callee, arguments[1:], keywords)),
            special=0,
        )

    def model(self, name: str) -> Model:
        calls = any(each & _WORDS["calls"] for each in (*self.positional, *self.keywords.values(), self.other_keywords))
        flags = self.flags | (FLAGS["HAS_CALLBACK"] if calls else 0)
        assumption = self.assumption and f"{name} {self.assumption}"
        arguments = (self.itself, self.positional, self.other_keywords, self.keywords)
        return Model(self.special, flags, *arguments, self.steps, self.plan, assumption)


def parse_row(text: str, *, public: bool = False) -> Row:
    """Parse `ARGUMENT, ..., NAME=ARGUMENT, ... [; OPTION]...`. With `public`, allow only what users are promised."""

    def fail(problem: str) -> ClewError:
        return ClewError(f"the model {text!r} {problem}")

    def choose(word: str, choices: Mapping[str, _T]) -> _T:
        if word not in choices:
            raise fail(f"has the unknown word {word!r}; expected one of {', '.join(choices)}")
        return choices[word]

    arguments, *options = text.split(";")
    positional: list[int] = []
    keywords: dict[str, int] = {}
    for argument in arguments.split(","):
        name, equals, words = map(str.strip, argument.rpartition("="))
        if not words:
            raise fail("has an argument with no word; 'ref' is the word for one that is left alone")
        if equals and not (name.isidentifier() or name == "**"):
            raise fail(f"has {name!r} where the name of a parameter should be")
        effect = 0
        for word in words.split():
            effect |= choose(word, _PUBLIC_WORDS if public else _WORDS)
        if equals:
            keywords[name] = effect
        else:
            positional.append(effect)
    if not 0 < len(positional) <= _POSITIONS:
        raise fail(f"must describe from 1 to {_POSITIONS} positional arguments")
    positional += positional[-1:] * (_POSITIONS - len(positional))
    others, itself = keywords.pop("**", positional[-1]), keywords.pop("itself", 0)

    fields: dict[str, Any] = {"flags": 0, "steps": ()}
    for option in options:
        word, _, rest = option.strip().partition(" ")
        choose(word, dict.fromkeys(_PUBLIC_OPTIONS if public else _OPTIONS))
        if word in _FLAGS:
            fields["flags"] |= _FLAGS[word]
        elif not rest:
            raise fail(f"has nothing after {word!r}")
        elif word in _STATE:
            fields["steps"] += tuple(Step(_STATE[word], state(name)) for name in rest.split())
        elif word == "as":
            fields["special"] = choose(rest, _SPECIALS)
        elif word == "plan":
            fields["plan"] = choose(rest, PLANS)
        else:
            fields["assumption"] = rest
    return Row(tuple(positional), keywords, others, itself, **fields)


def check_own_row(name: str, text: str) -> None:
    """Refuse what a user may not write."""
    parts = name.removesuffix(".*").split(".")
    if "." not in name or not all(part.isidentifier() or part in ("<locals>", "<lambda>") for part in parts):
        raise ClewError("the key must be a dotted name that begins with a module, and may end in '.*'")
    parse_row(text, public=True)


def read_entries(text: str) -> Iterator[tuple[list[str], list[str], str]]:
    """Yield prefixes, names and a row, unparsed, from lines of `NAME...: ROW` under headings of `[PREFIX...]`.

    A list of prefixes or names may run over several lines.
    """
    prefixes: list[str] = []
    words: list[str] = []
    for line in text.splitlines():
        if not line.startswith("#"):
            left, colon, row = line.partition(":")
            words += left.strip("[]").split()
            if colon:
                yield prefixes, words, row.strip()
                words = []
            elif line.endswith("]"):
                prefixes, words = words, []


def read_table(text: str) -> Iterator[tuple[str, str]]:
    """Yield each full name with its row."""
    for prefixes, names, row in read_entries(text):
        yield from ((f"{prefix}.{name}", row) for prefix in prefixes for name in names)
