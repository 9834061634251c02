"""Gather the texts that are secret. `recording.values` hides them."""

import os
import sys
from itertools import islice, pairwise
from typing import Any

from clew.catalogue.secrets import is_secret
from clew.tracing.recording.values import SHORTEST_SECRET, origin_of

_SHORTEST_VARIABLE = 8
_MOST_ENTRIES = 500
_MOST_TEXTS = 256
"""For one name. A tokenizer's `token` has no end of them, and the rest are still followed by flow."""
_PYTESTS_OWN = "PYTEST_"


class SecretTexts:
    def __init__(self) -> None:
        self._environment = environment_texts()
        self._named: dict[str, dict[str, None]] = {}
        for option, text in pairwise(sys.orig_argv):
            is_clews = option in ("--show-secrets", "--why-show-secrets")
            if option.startswith("-") and "=" not in option and is_secret(option) and not is_clews:
                self.add(option, text)

    def add(self, name: str, text: str) -> None:
        if text and len(texts := self._named.setdefault(name, {})) < _MOST_TEXTS:
            texts[text] = None

    def search(self, container: object) -> None:
        for text, key in keyed_texts(container).items():
            self.add(key, text)

    def origins(self) -> dict[str, str]:
        """Return the origin of each. The environment's come first, as their names say the most."""
        environment = self._environment | environment_texts()
        variables = {text: f"the environment variable {name}" for text, name in environment.items()}
        named = {text: origin_of(name) for name, texts in reversed(list(self._named.items())) for text in list(texts)}
        return {**variables, **named, **variables}


def environment_texts() -> dict[str, str]:
    """Return the name of each variable by its text, unless a string might be that text by chance, or is a path."""
    variables = sorted(os.environ.items(), key=lambda item: is_secret(item[0]))
    return {
        text: name
        for name, text in variables
        if len(text) >= (SHORTEST_SECRET if is_secret(name) else _SHORTEST_VARIABLE)
        if not name.startswith(_PYTESTS_OWN) and not any(map(_is_path, text.split(os.pathsep)))
    }


def _is_path(text: str) -> bool:
    return os.path.isabs(text) and len(text) > 1 and os.path.exists(text)


def keyed_texts(container: Any) -> dict[str, str]:
    """Return the key of each string that a nest of dicts and lists holds under a secret's name, as far as is cheap."""
    found: dict[str, str] = {}
    entries: list[tuple[Any, Any]] = [(None, container)]
    for key, value in entries:
        room = _MOST_ENTRIES - len(entries)
        if type(value) is str:
            if type(key) is str and len(value) >= SHORTEST_SECRET and is_secret(key):
                found[value] = key
        elif issubclass(type(value), dict):
            entries += islice(dict.items(value), room)
        elif type(value) is list:
            entries += [(key, item) for item in value[:room]]
    return found
