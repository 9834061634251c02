"""Annotations are values, whenever they are worked out."""
import typing
Small = typing.Literal[1, 2]  # in
Named = typing.Literal["a"]  # in
Unused = typing.Literal[3]  # out
class Row:
    size: Small  # in
    name: "Named"  # in
Row.__annotations__
result = typing.get_type_hints(Row)  # in
