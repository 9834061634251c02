import copy
import json


class Meta(type):
    def __getattribute__(cls, name):
        print("class attribute", name)
        return super().__getattribute__(name)

    def __eq__(cls, other):
        print("class eq")
        return cls is other

    def __hash__(cls):
        print("class hash")
        return 1


class Spy(metaclass=Meta):
    def __getattribute__(self, name):
        print("attribute", name)
        return object.__getattribute__(self, name)

    @property
    def value(self):
        print("property")
        return 1

    def __call__(self, *arguments):
        print("call")


for name, answer in [("hash", 1), ("eq", False), ("len", 1), ("bool", True), ("index", 0), ("repr", "spy"), ("fspath", "spy")]:
    setattr(Spy, f"__{name}__", lambda *_, name=name, answer=answer: print(name) or answer)

spy = Spy()
table = {spy: 1, "a": [spy]}
table[spy] = spy.value
items = [1, 2]
items[spy] = items[spy:]
print(spy in table, table.get(spy), {spy}, not spy, len(spy), table)
print(list(map(spy, items)), sorted([1], key=spy), json.dumps(items, default=spy), copy.copy(table) is table)
try:
    open(spy)
except OSError as error:
    print(error.errno)


class Ordering(type):
    def mro(cls):
        return super().mro()


class Unfinished(metaclass=Ordering):
    pass
