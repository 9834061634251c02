"""Let a package load its public names when they are first used, so that to import one of its modules loads no more."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec


def exported_from(home: str, package: dict[str, object]) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Return the `__getattr__` and `__dir__` of a package whose names are the `__all__` of another module."""

    def names() -> list[str]:
        module = import_module(home)
        package.update({name: getattr(module, name) for name in ("__all__", *module.__all__)})
        return [*package]

    def attribute(name: str) -> object:
        # `from package import module` asks first, perhaps from a module that `home` needs.
        if name.isidentifier() and name[:2] != "__" and find_spec(module := f"{package['__name__']}.{name}"):
            return import_module(module)
        if name not in names():
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        return package[name]

    return attribute, names
