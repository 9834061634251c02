"""Parameter lists, written as in Python: `["a", "/", "b=", "*rest", "c", "**options"]`."""

from collections.abc import Iterable

from clew.bytecode.flags import CompilerFlags
from clew.bytecode.flat import FlatCode
from clew.bytecode.fragment import checked_name, misuse


class Signature:
    """A parsed parameter list. A trailing "=" marks a parameter that has a default."""

    def __init__(self, parameters: Iterable[str]) -> None:
        if isinstance(parameters, str):
            raise misuse(f"the parameters must be a list of strings, not the one string {parameters!r}")
        self.positional: list[str] = []
        self.keyword_only: list[str] = []
        self.starred: dict[str, str] = {}
        self.positional_only = self.defaults = 0
        self.keyword_defaults: list[str] = []
        for text in map(checked_name, parameters):
            if not self._add(text):
                raise misuse(f"the parameter {text!r} is malformed or out of place")
        self.names = [*self.positional, *self.keyword_only, *filter(None, self.starred.values())]
        if len(set(self.names)) < len(self.names):
            raise misuse(f"duplicate parameter {next(name for name in self.names if self.names.count(name) > 1)!r}")

    def _add(self, text: str) -> bool:
        name = text.lstrip("*").removesuffix("=")
        stars, has_default = text[: len(text) - len(text.lstrip("*"))], text.endswith("=")
        if "**" in self.starred:
            return False
        if text == "/":
            in_place = bool(self.positional) and not self.positional_only and not self.starred
            self.positional_only = len(self.positional)
            return in_place
        if stars:
            in_place = stars in ("*", "**") and stars not in self.starred and not has_default and text != "**"
            self.starred[stars] = name
            return in_place
        if self.starred:
            self.keyword_only.append(name)
            self.keyword_defaults += [name] * has_default
            return bool(name)
        self.positional.append(name)
        self.defaults += has_default
        return bool(name) and (has_default or not self.defaults)

    def describe(self, flat: FlatCode) -> None:
        """Set the counts and flags of `flat`."""
        flat.argcount, flat.posonlyargcount = len(self.positional), self.positional_only
        flat.kwonlyargcount = len(self.keyword_only)
        for stars, flag in (("*", CompilerFlags.VARARGS), ("**", CompilerFlags.VARKEYWORDS)):
            if self.starred.get(stars):
                flat.flags |= flag
