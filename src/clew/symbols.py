"""Enumerations for inner loops. On 3.11, to name a member of an `Enum` is five times as slow as it need be."""

from enum import auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from enum import Enum as Symbols
else:

    class Symbols:
        """As much of `Enum` as is needed. Each member is an `auto()`, and has only a name."""

        __slots__ = ("name",)

        def __init_subclass__(cls):
            cls.__members__ = {name: cls() for name, value in vars(cls).items() if type(value) is auto}
            for name, member in cls.__members__.items():
                member.name = name
                setattr(cls, name, member)

        def __class_getitem__(cls, name):
            return cls.__members__[name]

        def __reduce__(self):
            return getattr, (type(self), self.name)

        def __repr__(self):
            return f"{type(self).__name__}.{self.name}"


__all__ = ["Symbols", "auto"]
