import attrs
@attrs.define
class Line:
    price: int = attrs.field(converter=lambda text: int(text) + 1)  # in
    count: int = attrs.field(default=2)  # in
    note: str = ""
note = "n" * 2  # out
line = attrs.evolve(Line("4", note=note), count=3)  # in
result = line.price * line.count + Line("1").count  # in
