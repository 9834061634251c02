"""A criterion holds everything that it leads to."""
class Link:
    def __init__(self, value, rest):
        self.value = value  # in
        self.rest = rest  # in
tail = Link(1, None)  # in
head = Link(2, tail)  # in
loose = Link(3, tail)  # out
tail.value = 9  # in
result = head  # in
