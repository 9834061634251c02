"""Gather the secret texts that never go by a name in traced code. `recording.values` hides them."""

import os
from itertools import islice
from typing import Any

from clew.catalogue.secrets import is_secret
from clew.tracing.recording.values import SHORTEST_SECRET

_SHORTEST_VARIABLE = 8
_MOST_ENTRIES = 500
_PYTESTS_OWN = "PYTEST_"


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
