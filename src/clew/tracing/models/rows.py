"""The notation of library models. docs/library-models.md is its manual."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from clew.errors import ClewError
from clew.tracing._engine import EFFECTS, FLAGS, SPECIALS, Model
from clew.tracing.models.plans import PLANS, Step, state

_POSITIONS = 4
_WORDS = {
    "ref": 0,
    "shape": EFFECTS["SHAPE"],
    "items": EFFECTS["ITEMS"],
    "value": EFFECTS["VALUE"],
    "all": EFFECTS["ALL"],
    "changes": EFFECTS["ITEMS"] | EFFECTS["CHANGE"],
    "writes": EFFECTS["CHANGE"],
    "operates": EFFECTS["ITEMS"] | EFFECTS["SEEPS"],
    "wrecks": EFFECTS["ALL"] | EFFECTS["WRECK"] | EFFECTS["BOUNDED"] | EFFECTS["KEEPS"],
    "calls": EFFECTS["CALLS"],
    "keeps": EFFECTS["ALL"] | EFFECTS["BOUNDED"] | EFFECTS["KEEPS"],
    "keyed": EFFECTS["VALUE"] | EFFECTS["BY_KEY"],
    "near": EFFECTS["BOUNDED"],
}
_FLAGS = {"feedback": FLAGS["FEEDS_BACK"], "oracle": FLAGS["ORACLE"]}
_STATE = {"reads": EFFECTS["ITEMS"] | EFFECTS["AGAIN"], "writes": EFFECTS["CHANGE"]}
CHANGING = EFFECTS["CHANGE"] | EFFECTS["WRECK"] | EFFECTS["SEEPS"]


class Row(NamedTuple):
    """What one callable does."""

    positional: tuple[int, ...]
    keywords: dict[str, int]
    other_keywords: int
    itself: int
    special: int
    flags: int
    steps: tuple[Step, ...]
    plan: Callable[..., tuple[Any, ...]] | None
    assumption: str | None

    def effects(self) -> int:
        """Return all that it does to any argument."""
        effects = self.other_keywords
        for effect in (*self.positional, *self.keywords.values()):
            effects |= effect
        return effects

    def model(self, name: str) -> Model:
        flags = self.flags | (FLAGS["HAS_CALLBACK"] if self.effects() & EFFECTS["CALLS"] else 0)
        assumption = self.assumption and f"{name} {self.assumption}"
        arguments = (self.itself, self.positional, self.other_keywords, self.keywords)
        return Model(self.special, flags, *arguments, self.steps, self.plan, assumption)


def _choose(word: str, options: dict[str, Any], text: str) -> Any:
    if word not in options:
        raise ClewError(f"the model {text!r} has the unknown word {word!r}; expected one of {', '.join(options)}")
    return options[word]


def parse_row(text: str) -> Row:
    """Parse `ARGUMENT, ..., NAME=ARGUMENT, ... [; OPTION]...`."""
    arguments, *options = text.split(";")
    positional: list[int] = []
    keywords: dict[str, int] = {}
    for argument in arguments.split(","):
        name, _, words = argument.rpartition("=")
        effect = 0
        for word in words.split():
            effect |= _choose(word, _WORDS, text)
        if name:
            keywords[name.strip()] = effect
        else:
            positional.append(effect)
    if not 0 < len(positional) <= _POSITIONS:
        raise ClewError(f"the model {text!r} must describe from 1 to {_POSITIONS} positional arguments")
    positional += positional[-1:] * (_POSITIONS - len(positional))
    others, itself = keywords.pop("**", positional[-1]), keywords.pop("itself", 0)
    row = Row(tuple(positional), keywords, others, itself, 0, 0, (), None, None)
    for option in options:
        word, _, rest = option.strip().partition(" ")
        _choose(word, dict.fromkeys([*_FLAGS, *_STATE, "as", "plan", "assumes"]), text)
        if word in _FLAGS:
            row = row._replace(flags=row.flags | _FLAGS[word])
        elif word in _STATE:
            row = row._replace(steps=(*row.steps, *(Step(_STATE[word], state(name)) for name in rest.split())))
        elif word == "as":
            row = row._replace(special=_choose(rest, {name.lower(): number for name, number in SPECIALS.items()}, text))
        elif word == "plan":
            row = row._replace(plan=_choose(rest, PLANS, text))
        else:
            row = row._replace(assumption=rest)
    return row


def read_table(text: str) -> Iterator[tuple[str, str]]:
    """Yield each name with its row, unparsed, from lines of `NAME...: ROW` under headings of `[PREFIX...]`."""
    prefixes: list[str] = []
    names: list[str] = []
    for line in text.splitlines():
        if line.startswith("[") or line.endswith("]"):
            prefixes = [*([] if line.startswith("[") else prefixes), *line.strip("[]").split()]
        elif not line.startswith("#"):
            left, colon, row = line.partition(":")
            names += left.split()
            if colon:
                yield from ((f"{prefix}.{name}", row.strip()) for prefix in prefixes for name in names)
                names = []
