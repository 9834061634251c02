import collections
import pkgutil
import sys

import pytest

from clew.catalogue import CHANGING, Catalogue, entries
from clew.catalogue.static import static_table
from clew.flow._slicer._models import MODELS

TEXTS = static_table().texts
NEWER = {"typing.override": (3, 12)}


def test_every_name_is_in_its_library():
    def exists(name):
        try:
            pkgutil.resolve_name(name.removesuffix(".*"))
        except (ImportError, AttributeError):
            return False
        return True

    # Under a heading of several classes, a method need only belong to one.
    names = [[f"{prefix}.{name}" for prefix in entry.prefixes] for entry in entries("static") for name in entry.names]
    missing = [either for either in names if not any(map(exists, either))]
    assert missing == [[name] for name, version in NEWER.items() if sys.version_info < version]
    assert all(exists(prefix) for entry in entries("static") for prefix in entry.prefixes)


def test_every_text_is_understood_and_every_model_is_used():
    kinds = {"plain", "fresh", "stream", "opaque", "constant", "empty", "abstract", "exits", "swallows", "unknown"}
    kinds |= {"a", "is", "as", "holds", "asks", "mixin", "transfers", "connects", "locks", "touches"}
    assert {text.partition(" ")[0] for text in TEXTS.values()} == kinds
    named = {text.split()[1] for text in TEXTS.values() if text.startswith(("as ", "holds "))}
    assert named == MODELS.keys() - {"exit", "new", "equate", "show"}


def test_constants_bases_and_other_names_are_what_the_table_says():
    for name, text in TEXTS.items():
        if text == "constant":
            hash(value := pkgutil.resolve_name(name))
            assert not callable(value), name
        elif text in ("empty", "abstract"):
            assert hasattr(pkgutil.resolve_name(name), "register") == (text == "abstract"), name
        elif text.startswith("is ") and name != "os.path":  # That one depends on the system.
            assert pkgutil.resolve_name(name) is pkgutil.resolve_name(text[3:])


@pytest.mark.parametrize("cls", [list, dict, set, collections.deque, collections.OrderedDict, collections.Counter])
def test_a_method_changes_its_container_only_if_the_row_of_its_name_says_so(cls):
    owners = ("builtins.list", "builtins.dict", "builtins.set", "collections.deque", "collections.OrderedDict")
    changing = 0
    for name in dir(cls):
        listed = [f"{owner}.{name}" for owner in (*owners, "collections.Counter") if f"{owner}.{name}" in TEXTS]
        for arguments in [(), (1,), ([2],), ([7],), (0, 7), (7, 7)] if listed else ():
            container = cls({2: 1, 1: 1})
            before = repr(container)
            try:
                getattr(container, name)(*arguments)
            except (TypeError, LookupError, ValueError, NotImplementedError):
                continue
            if repr(container) != before:
                changing += 1
                assert Catalogue().find(listed).positional[0] & CHANGING, name
    assert changing
