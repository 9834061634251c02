"""A class drives a loop through __iter__ and __next__."""
class Countdown:
    def __init__(self, start, label):
        self.left = start  # in
        self.label = label  # out
    def __iter__(self):
        return self  # in
    def __next__(self):
        if self.left == 0:  # in
            raise StopIteration
        self.left -= 1  # in
        return self.left  # in
total = 0  # in
for n in Countdown(4, "t"):  # in
    total += n  # in
result = total  # in
