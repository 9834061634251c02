import marshal
import pickle
import subprocess
import sys
import types

import cloudpickle


def scaled(factor):
    def inner(values):
        try:
            return [value * factor for value in values]
        except TypeError:
            return None

    return inner


def rows(*values):
    yield from values


class Point:
    def __init__(self):
        self.x = 1


print(pickle.loads(pickle.dumps(rows)) is rows, vars(pickle.loads(pickle.dumps(Point()))), isinstance(hash(rows.__code__), int))
print(list(types.FunctionType(marshal.loads(marshal.dumps(rows.__code__)), {})(1, 2)))
child = "import pickle, sys; f, g, c = pickle.load(sys.stdin.buffer); print(f([1]), f(0), list(g(3)), c().x, 'clew' in sys.modules)"
print(subprocess.run([sys.executable, "-c", child], input=cloudpickle.dumps((scaled(2), rows, Point)), capture_output=True).stdout)
