"""__new__ hands out one object, which __init__ sets up again."""
class One:
    made = None  # in
    def __new__(cls, value):
        if cls.made is None:  # in
            cls.made = super().__new__(cls)  # in
        return cls.made  # in
    def __init__(self, value):
        self.value = value  # in
first = One(1)  # in
size = 7  # in
One(size)  # in
result = first.value  # in
