import sys

before = sorted(sys.modules)
print(before, [type(each).__name__ for each in sys.meta_path])
table = {"a": [1]}
print(sorted(table.items()), eval("table"), file=sys.stdout)
with open(__file__) as file:
    file.read()
print(sorted(set(sys.modules) - set(before)))
