"""A program that runs nearly every opcode, on both its usual and its exceptional paths."""

import os.path as paths
from math import *

LIMIT: int = 3
if LIMIT:
    SCALE: float = 1.5


class Manager:
    def __init__(self, swallow=False):
        self.swallow = swallow

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        return self.swallow

    async def __aenter__(self):
        await Pause()
        return self

    async def __aexit__(self, *exception):
        await Pause()
        return self.swallow


class Pause:
    def __await__(self):
        return (yield)


class Point:
    __match_args__ = ("x", "y")
    x: int = 0

    def __init__(self, x, y):
        self.x, self.y = x, y

    def norm(self):
        return abs(self.x) + abs(self.y)


class Shifted(Point, metaclass=type):
    def norm(self):
        return super().norm() + len(super().__match_args__)

    def inner(self):
        class Inner:
            outer = __class__

            def own(self):
                return __class__

        return Inner.outer, Inner().own()


def operators(a, b, items):
    a += -b + ~a * +b
    items[0], items[1:2] = a, [b]
    del items[::5]
    low, *middle, high = *items[:b], a, b
    flags = not a, a is b, a is not None, a in items, 0 < a < b, (a and b) or low
    assert high, "message"
    return flags, middle, f"{a!r:>{b}} {b} {a!s}", {a, b, *items}, {"a": a, "b": b}, {a: b, **{}}, (*items,)


def calls(*arguments, scale=2, **options):
    def inner(a: int, b=1, *, c=scale, **rest) -> int:
        return a + b + c + scale

    return inner(1, c=2) + inner(*arguments) + inner(*arguments, b=2, **options), inner.__annotations__


def closures(x):
    y = 0

    def change():
        nonlocal x, y
        y += x
        del x

    def shadow():
        a = [x for x in [2]]
        return a, x

    class Body:
        copied = x
        doubled = [y for _ in range(2)]

    return shadow(), change(), y, Body.copied, [lambda: x for x in range(2)][0]()


def loops(rows):
    global counter
    counter = total = 0
    for row in rows:
        for cell in row:
            if cell is None:
                continue
            if cell > LIMIT:
                break
            last = cell
        else:
            total += last
    while total:
        total -= 1
    del counter, total
    return {a for a in rows[0]}, {a: b for a, b in rows}, any(a for a, _ in rows), tuple(b for _, b in rows)


def handlers(divisor):
    log = []
    try:
        with Manager(swallow=True), Manager() as manager:
            log.append([1 // divisor for _ in range(2)])
        log.append(1 // divisor)
    except KeyError:
        raise
    except ZeroDivisionError as error:
        try:
            raise ValueError from error
        except ValueError:
            del manager.swallow
    else:
        return log
    finally:
        log.append("finally")
    return log


def groups(*errors):
    try:
        try:
            raise ExceptionGroup("group", errors)
        except* KeyError as group:
            raise OSError(len(group.exceptions)) from None
        except* ValueError:
            pass
    except Exception as rest:
        return repr(rest)


def patterns(subject):
    match subject:
        case [first, *rest] if rest:
            return first
        case (1,) | "one" | None:
            return 1
        case {"key": value, **rest}:
            return value, rest
        case Point(0, y=y):
            return y
    return subject


def counting(limit):
    try:
        for number in range(limit):
            limit = (yield number) or limit
    except KeyError:
        return "stopped"


def delegating(limit):
    first = yield from counting(limit)
    yield from [first, limit]
    yield from counting(limit)


async def ticking():
    for number in range(2):
        await Pause()
        yield number


async def awaiting(divisor):
    async with Manager(swallow=True):
        async for number in ticking():
            divisor = await Pause() or number // divisor
    return [number async for number in ticking()], [each async for each in (n async for n in ticking())]


def drive(resumable, throw_at=None):
    seen = []
    try:
        for step in range(50):
            seen.append(resumable.throw(KeyError) if step == throw_at else resumable.send(None))
    except (StopIteration, KeyError) as stop:
        seen.append(repr(stop))
    unfinished = delegating(1)
    next(unfinished)
    unfinished.close()
    return seen


result = [
    paths.basename("a/b"),
    Shifted(1, 2).norm(),
    [each.__name__ for each in Shifted(1, 2).inner()],
    operators(1, 2, [3, 4, 5]),
    calls(1, d=4),
    closures(5),
    loops([(1, None), (2, 9)]),
    handlers(0),
    handlers(1),
    groups(KeyError(), ValueError(), TypeError()),
    groups(ValueError()),
    [patterns(each) for each in ([1, 2], [1], None, {"key": 1, "other": 2}, Point(0, 7), {}, 5)],
    [drive(delegating(2), throw_at) for throw_at in (None, 0, 1, 3)],
    [drive(awaiting(divisor), throw_at) for divisor in (0, 1) for throw_at in (None, 1, 2, 6)],
]
