"""An in-place operator of the user's changes its object, which an alias sees."""
class Tally:
    def __init__(self):
        self.n = 0  # in
        self.calls = 0  # out
    def __iadd__(self, by):
        self.n += by  # in
        self.calls += 1  # out
        return self
tally = Tally()  # in
alias = tally  # in
step = 4  # in
tally += step  # in
result = alias.n  # in
