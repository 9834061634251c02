"""Temporaries are gone after a jump, a swallowed error, and an error that a caller is still handling."""

import contextlib


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("finalised", self.name)

    def __iter__(self):
        try:
            yield from range(3)
        finally:
            print("closed", self.name)


def fail():
    return [Noisy("in a traceback"), 1 // 0]


def overridden():
    for _ in range(1):
        try:
            try:
                return Noisy("returned")
            finally:
                raise KeyError
        except KeyError:
            print("overridden", sorted(locals()))


def work():
    for i in Noisy("loop"):
        break
    print("after loop")
    with contextlib.suppress(ZeroDivisionError):
        print(Noisy("swallowed"), 1 // 0)
    with contextlib.suppress(TypeError) as (a, b):
        print("not reached")
    try:
        fail()
    except ZeroDivisionError:
        print("handling", sorted(locals()))
    match Noisy("subject"):
        case int() if abs(i):
            pass
        case object():
            print("in case", sorted(locals()))
    while abs(i) < 1:
        i += 1
        print("in loop", sorted(locals()))
    else:
        print("else")


work()
overridden()
