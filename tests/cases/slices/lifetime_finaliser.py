"""A finaliser records what its object held."""
seen = []  # in
class Noisy:
    def __del__(self):
        seen.append(self.tag)  # in
item = Noisy()  # in
item.tag = "x"  # in
item.other = "y"  # out
del item
result = seen  # in
