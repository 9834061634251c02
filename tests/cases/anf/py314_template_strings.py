"""A t-string keeps the text of its fields, and formats nothing but their specifications."""


def note(value):
    print("note", value)
    return value


print(t"a{note(1) + note(2)!r:>{note(4)}}{note('b')=}")
print([t"{x}{note(x)}" for x in range(2)], [note(t"{x}") for x in range(2)])
