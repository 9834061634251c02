"""Comprehensions may unpack, and a lazy import stays outside any `try`."""

if abs(-1):
    lazy import colorsys


def note(value):
    print("note", value)
    return value


rows = [[1, 2], [3]]
print([*note(row) for row in rows], {*note(row) for row in rows}, list(*note(row) for row in rows))
print({**note({row[0]: 0}) for row in rows}, colorsys.__name__)
