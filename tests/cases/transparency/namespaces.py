"""The docstring."""
import inspect
import sys


def function(a, b=2, *rest, c, **more):
    """Its docstring."""
    cell = 1
    inner = lambda: cell
    return sorted(locals()), inspect.currentframe().f_code.co_varnames, [each.function for each in inspect.stack()]


class Body:
    """A class's docstring."""
    seen = sorted(locals())


def generator(x):
    y = yield x
    yield y


gen = generator(1)
print(inspect.getgeneratorstate(gen), next(gen), inspect.getgeneratorlocals(gen), gen.gi_frame.f_lineno)
print(function(1, c=3), Body.seen, sorted(globals()), __doc__, function.__doc__, Body.__doc__, (lambda: "text").__doc__)
print(inspect.signature(function), inspect.getsource(function), function.__code__.co_names)
print(sys.argv, sys.path, __file__, __spec__, __package__, type(__loader__).__name__, sys.stdout is sys.__stdout__)
