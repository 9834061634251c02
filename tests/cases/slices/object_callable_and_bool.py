"""An instance is called, and its truth is tested."""
class Gate:
    def __init__(self, level):
        self.level = level  # in
        self.name = "g"  # out
    def __bool__(self):
        return self.level > 2  # in
    def __call__(self, x, unused):
        return x * 2  # in
gate = Gate(3)  # in
spare = 8  # out
if gate:  # in
    result = gate(5, spare)  # in
