"""Keys with their own equality still find what was stored."""
class Key:
    def __init__(self, name):
        self.name = name  # in
    def __hash__(self):
        return hash(self.name)
    def __eq__(self, other):
        return self.name == other.name  # in
table = {}  # in
table[Key("a")] = 4  # in
result = table[Key("a")]  # in
