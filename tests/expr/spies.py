"""Values that accept every operation and log it, so that two programs can be compared by all that they do."""

import inspect
import itertools
import re
import zlib

OPERATORS = "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor"
OTHERS = "lt le eq ne gt ge neg pos invert call getattr setattr getitem setitem contains enter exit"
LOGGED = [f"{prefix}{name}" for name in OPERATORS.split() for prefix in ("", "r", "i")] + OTHERS.split()


class Failure(Exception):
    pass


class World:
    """One run. A spy's behaviour depends only on the seed and on how many spies came before it."""

    def __init__(self, seed):
        self.seed = seed
        self.log = []
        self.numbers = itertools.count(1000)

    def chance(self, number, purpose):
        return zlib.crc32(f"{purpose} {number * 7919 + self.seed}".encode()) % 100

    def spy(self):
        spy = object.__new__(Spy)
        vars(spy).update(_world=self, _number=next(self.numbers))
        return spy

    def record(self, *event):
        self.log.append(self.describe(event))
        spy = self.spy()
        if self.chance(spy._number, "fail") < 2:
            raise Failure(spy._number)
        return spy

    def describe(self, value, depth=0):
        """Return plain data for a value. Functions are called and generators run, which is logged too."""
        if depth > 6:
            return "..."
        if isinstance(value, Spy):
            return value._number
        if isinstance(value, slice):
            value = ["slice", value.start, value.stop, value.step]
        if isinstance(value, dict):
            value = ["dict", *value.items()]
        if isinstance(value, tuple | list):
            return type(value).__name__, [self.describe(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            # The order of functions in a set depends on their addresses, so they must not be called.
            plain = [self.describe(item) if isinstance(item, Spy | int | str) else type(item) for item in value]
            return "set", sorted(map(repr, plain))
        if inspect.isfunction(value):
            code = value.__code__
            shape = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags & 0x2AC
            defaults = self.describe((value.__defaults__, value.__kwdefaults__), depth + 1)
            return shape, defaults, self.outcome(lambda: value(self.spy()), depth + 2)
        if inspect.isgenerator(value) or inspect.iscoroutine(value) or inspect.isasyncgen(value):
            return self.drive(value, depth + 2)
        if isinstance(value, BaseException):
            # A name that is unbound in a comprehension raises either, according to whether that is inlined.
            name = "NameError" if isinstance(value, NameError) else type(value).__name__
            return name, self.describe((value.__cause__, value.__context__), depth + 1)
        return re.sub("0x[0-9a-f]+", "", repr(value))

    def outcome(self, work, depth=0):
        try:
            return self.describe(work(), depth)
        except Exception as error:
            return "raised", self.describe(error, depth)

    def drive(self, resumable, depth):
        if inspect.isasyncgen(resumable):
            return [self.drive(resumable.asend(None), depth) for _ in range(4)]
        steps = []
        try:
            for turn in range(40):
                if turn and self.chance(turn, "throw") < 10:
                    steps.append(self.describe(resumable.throw(Failure()), depth))
                else:
                    steps.append(self.describe(resumable.send(self.spy() if turn else None), depth))
            while True:
                resumable.throw(Failure())
        except StopIteration as stop:
            return steps, self.describe(stop.value, depth)
        except Exception as error:
            return steps, "raised", self.describe(error, depth)


class Spy:
    def __hash__(self):
        return self._number

    def __bool__(self):
        event = ("truth", self._number)
        # How often a value's truth is asked for in a row depends on the optimiser.
        if self._world.log[-1:] != [event]:
            self._world.log.append(event)
        return self._world.chance(self._number, "truth") < 50

    def __iter__(self):
        self._world.record("iter", self)
        return (
            self._world.record("next", self)
            for _ in range((2, 2, 2, 2, 2, 0, 1, 3)[self._world.chance(self._number, "size") % 8])
        )

    def keys(self):
        return [f"key{self._world.record('keys', self)._number % 50}"]

    def __repr__(self):
        return f"r{self._world.record('repr', self)._number}"

    def __str__(self):
        return f"s{self._world.record('str', self)._number}"

    def __format__(self, spec):
        return f"f{self._world.record('format', self, spec)._number}"

    def __await__(self):
        return self._world.record("resumed", self, (yield self))

    def __aenter__(self):
        return self._world.record("aenter", self)

    def __aexit__(self, *details):
        return self._world.record("aexit", self, details[1])

    async def __aiter__(self):
        for item in self:
            yield await item


def _logged(name):
    def method(self, *arguments, **keywords):
        if name == "getattr" and arguments[0].startswith("_"):
            raise AttributeError(arguments[0])
        return self._world.record(name, self, *(arguments[:2] if name == "exit" else arguments), keywords)

    return method


for _name in LOGGED:
    setattr(Spy, f"__{_name}__", _logged(_name))


def observe(function, seed):
    """Call a function of `a`, `b` and `c` with spies, also for its globals `f` and `g`. Return all that happens."""
    world = World(seed)
    function.__globals__.update(f=world.spy(), g=world.spy(), Failure=Failure)
    outcome = world.outcome(lambda: function(world.spy(), world.spy(), world.spy()))
    return outcome, list(world.log)
