"""The `[tool.clew]` table of the nearest pyproject.toml."""

import os
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from clew.catalogue import check_own_row
from clew.errors import ClewError


class Settings(NamedTuple):
    memory: int = 256
    """Megabytes for the dependence graph."""
    untraced: tuple[str, ...] = ()
    """Shell patterns of the absolute paths of files to leave alone."""
    models: Mapping[str, str] = MappingProxyType({})
    oracles: tuple[str, ...] = ()
    fail_under: float = 0
    """The least checked coverage that passes, in percent."""

    def plain(self) -> tuple[Any, ...]:
        """Return the fields as `marshal` takes them."""
        return tuple(self._replace(models=dict(self.models)))


def _is_strings(values: Any) -> bool:
    return all(isinstance(each, str) for each in values)


_EXPECTED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "memory": ("a whole number of megabytes, from 1 to 16384", lambda value: type(value) is int and 0 < value <= 16384),
    "untraced": ("a list of strings", lambda value: isinstance(value, list) and _is_strings(value)),
    "models": (
        "a table of strings, with quoted names",
        lambda value: isinstance(value, dict) and _is_strings(value.values()),
    ),
    "oracles": ("a list of strings", lambda value: isinstance(value, list) and _is_strings(value)),
    "fail_under": ("a number from 0 to 100", lambda value: type(value) in (int, float) and 0 <= value <= 100),
}


def _escaped(path: str) -> str:
    return "".join(f"[{each}]" if each in "*?[" else each for each in path)


def read_settings(directory: str) -> Settings:
    """Read the settings that apply in a directory, which must be absolute."""
    while not os.path.isfile(path := os.path.join(directory, "pyproject.toml")):
        if directory == (directory := os.path.dirname(directory)):
            return Settings()
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if "clew" not in text:
            return Settings()
        import tomllib

        table = tomllib.loads(text).get("tool", {}).get("clew", {})
    except (OSError, ValueError) as error:
        raise ClewError(f"cannot read {path}: {error}") from None
    if not isinstance(table, dict):
        raise ClewError(f"{path}: tool.clew must be a table")
    for name, value in table.items():
        if name not in _EXPECTED:
            raise ClewError(f"{path}: [tool.clew] has no setting {name!r}; it has {', '.join(_EXPECTED)}")
        description, is_valid = _EXPECTED[name]
        if not is_valid(value):
            raise ClewError(f"{path}: [tool.clew] {name} must be {description}")
    for name, row in table.get("models", {}).items():
        try:
            check_own_row(name, row)
        except ClewError as error:
            raise ClewError(f"{path}: [tool.clew.models] {name!r}: {error}") from None
    # What is written may be a pattern, or a name that happens to have brackets in it.
    patterns = (each for written in table.get("untraced", ()) for each in dict.fromkeys((written, _escaped(written))))
    untraced = tuple(os.path.normpath(os.path.join(_escaped(os.path.realpath(directory)), each)) for each in patterns)
    return Settings(**{**table, "untraced": untraced, "oracles": tuple(table.get("oracles", ()))})
