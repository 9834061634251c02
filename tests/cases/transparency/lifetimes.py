import gc
import sys
import weakref


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("gone", self.name)


def count(argument):
    return sys.getrefcount(argument)


def scope():
    local = Noisy("local")
    items = [Noisy("item"), {"key": Noisy("value")}]
    reference = weakref.ref(local, lambda _: print("callback"))
    print(sys.getrefcount(local), sys.getrefcount(items), count(local), len(gc.get_referrers(items[0])))
    Noisy("temporary").name
    print("after the temporary")
    items[1].clear()
    del items[0]
    print(len([Noisy("argument")]))
    local = None
    print(reference())
    try:
        raise KeyError(Noisy("in an exception"))
    except KeyError:
        pass
    print("after the handler")


def suspended():
    held = Noisy("in a generator")
    yield


scope()
gen = suspended()
next(gen)
del gen
gc.collect()
cycle = Noisy("cycle")
cycle.me = cycle
del cycle
print("before collecting", gc.isenabled())
print(gc.collect())
last = Noisy("at exit")
