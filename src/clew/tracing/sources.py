"""Which files are traced."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import cache_from_source
from itertools import product

from clew.errors import ClewError

_INSTALLED = ("site-packages", "dist-packages")
_STANDARD_LIBRARY = os.path.realpath(os.path.dirname(os.__file__))
_OURSELVES = os.path.realpath(os.path.dirname(os.path.dirname(__file__)))


def below(path: str, root: str) -> list[str] | None:
    """Return the parts of `path` that follow `root`, if it is `root` or lies under it. The first is empty."""
    root = root.rstrip(os.sep)
    is_below = os.path.normcase(path + os.sep).startswith(os.path.normcase(root + os.sep))
    return path[len(root) :].split(os.sep) if is_below else None


def spellings(path: str, resolve_folder: Callable[[str], str] | None = None) -> list[str]:
    """Return a file's real path, and then those by way of links, as one among the sources may lead out of them."""
    folder, name = os.path.split(whole := os.path.abspath(path))
    in_real_folder = os.path.join((resolve_folder or os.path.realpath)(folder), name)
    real = os.path.realpath(path) if os.pardir in path or os.path.islink(path) else in_real_folder
    return list(dict.fromkeys((real, in_real_folder, whole)))


def is_compiled_since_edit(path: str) -> bool:
    """Whether a file's `.pyc` is newer than any change to it, even one that put its time back."""
    try:
        source = os.stat(path)
        return os.stat(cache_from_source(path)).st_mtime_ns > max(source.st_mtime_ns, source.st_ctime_ns)
    except OSError:
        return False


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


def _matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    """A pattern matches a path or a directory above it. `*` crosses separators, and `/**/` may be just one."""
    spellings = []
    for first, *rest in (pattern.split(f"{os.sep}**{os.sep}") for pattern in patterns):
        for joints in product((os.sep, f"{os.sep}*{os.sep}"), repeat=len(rest)):
            path = first + "".join(map(str.__add__, joints, rest))
            spellings += [translate(path), translate(os.path.join(path, "*"))]
    return re.compile("|".join(spellings) or "(?!)", re.IGNORECASE * (os.name == "nt")).match


class Sources:
    """The user's own files under `directories`, and everything under `added`, less what matches `untraced`."""

    def __init__(self, directories: Iterable[str], added: Iterable[str] = (), untraced: Iterable[str] = ()) -> None:
        self.directories = [os.path.realpath(each) for each in directories]
        self.added = list(added)
        self._is_untraced = _matcher(untraced)
        self.spellings = partial(spellings, resolve_folder=cache(os.path.realpath))

    def add(self, paths: Iterable[str]) -> None:
        self.added += paths

    def is_library(self, path: str) -> bool:
        """Whether a file is neither the user's, nor clew's, nor one that the user has asked to leave alone."""
        if path.endswith(">"):
            return path not in self
        ways = self.spellings(path)
        is_own = path.endswith(".py") and path in self
        return not (is_own or below(ways[0], _OURSELVES) or any(map(self._is_untraced, ways)))

    def __contains__(self, path: str) -> bool:
        return not path.endswith(">") and self.holds(self.spellings(path))

    def holds(self, ways: list[str]) -> bool:
        """Whether the file with these `spellings` is among them."""
        if below(ways[0], _OURSELVES) or any(map(self._is_untraced, ways)):
            return False
        for way, root in product(ways, self.added):
            if (parts := below(way, root)) and not any(part in _INSTALLED for part in parts):
                return True
        own = [way for way in ways if not any(part in _INSTALLED for part in way.split(os.sep))]
        is_standard = below(ways[0], _STANDARD_LIBRARY)
        return not is_standard and any(below(way, root) for way, root in product(own, self.directories))
