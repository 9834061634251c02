"""A class attribute is changed through a class method, and an instance's own is deleted."""
class Counter:
    count = 0  # in
    label = "c"  # out
    @classmethod
    def bump(cls, by):
        cls.count += by  # in
item = Counter()  # in
item.count = 50  # out
Counter.bump(2)  # in
del item.count  # in
result = item.count  # in
