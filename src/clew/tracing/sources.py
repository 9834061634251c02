"""Which files are traced."""

import os
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from importlib.machinery import ModuleSpec, PathFinder

from clew.errors import ClewError

_INSTALLED = ("site-packages", "dist-packages")
_STANDARD_LIBRARY = os.path.realpath(os.path.dirname(os.__file__))
_OURSELVES = os.path.realpath(os.path.dirname(os.path.dirname(__file__)))


def _below(path: str, root: str) -> list[str] | None:
    """Return the parts of `path` that follow `root`, if it is `root` or lies under it."""
    return path[len(root) :].split(os.sep) if (path + os.sep).startswith(root.rstrip(os.sep) + os.sep) else None


def find_module(name: str) -> ModuleSpec | None:
    """Find a module without importing the packages that hold it."""
    top, *rest = name.split(".")
    finders = [*(each for each in sys.meta_path if getattr(each, "__name__", "") != "FrozenImporter")]
    spec = next(filter(None, (finder.find_spec(top, None) for finder in finders)), None)
    for part in rest:
        places = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(places)) if places else None
    return spec


def locate(source: str) -> list[str]:
    """Return the paths of a directory, a file, or a package or module on `sys.path`."""
    if os.path.exists(source):
        return [os.path.realpath(source)]
    spec = find_module(source) if all(map(str.isidentifier, source.split("."))) else None
    if spec is None:
        raise ClewError(f"the source {source!r} is neither a path nor a package or module that can be imported")
    paths = list(spec.submodule_search_locations or [spec.origin or ""])
    if not spec.submodule_search_locations and not paths[0].endswith(".py"):
        raise ClewError(f"the source {source!r} is not written in Python, so it cannot be traced")
    return [os.path.realpath(path) for path in paths]


class Sources:
    """The user's own files under `directories`, and everything under `added`, less what matches `untraced`."""

    def __init__(self, directories: Iterable[str], added: Iterable[str] = (), untraced: Iterable[str] = ()) -> None:
        self._directories = [os.path.realpath(each) for each in directories]
        self._added = list(added)
        self._untraced = list(untraced)

    def __contains__(self, path: str) -> bool:
        path = os.path.realpath(path)
        if _below(path, _OURSELVES) or any(fnmatchcase(path, each) or _below(path, each) for each in self._untraced):
            return False
        for root in self._added:
            if (parts := _below(path, root)) and not any(part in _INSTALLED for part in parts):
                return True
        if _below(path, _STANDARD_LIBRARY) or any(part in _INSTALLED for part in path.split(os.sep)):
            return False
        return any(_below(path, root) for root in self._directories)
