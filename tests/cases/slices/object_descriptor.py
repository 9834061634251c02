"""A data descriptor keeps each value under a private name."""
class Clamped:
    def __set_name__(self, owner, name):
        self.name = "_" + name  # in
    def __get__(self, obj, owner):
        return getattr(obj, self.name)  # in
    def __set__(self, obj, value):
        setattr(obj, self.name, min(value, self.top))  # in
    top = 9  # in
class Dial:
    volume = Clamped()  # in
    bass = Clamped()
dial = Dial()  # in
dial.volume = 12  # in
dial.bass = 3  # out
result = dial.volume  # in
