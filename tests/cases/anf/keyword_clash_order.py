"""Duplicate keywords are found before later arguments are evaluated."""


def note(value):
    print("note", value)
    return value


for call in (
    lambda: dict(a=note(1), **note({"a": 2}), b=note("late")),
    lambda: dict(**note({"a": 1}), **note({"a": 2}), b=note("late")),
    lambda: dict(**note({"a": 1}), a=note(2), **note({"b": "late"})),
):
    try:
        call()
    except TypeError as error:
        print(error)
