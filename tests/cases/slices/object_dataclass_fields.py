"""The generated constructor keeps fields apart."""
from dataclasses import dataclass, field
@dataclass
class Order:
    price: int
    note: str
    tags: list = field(default_factory=list)
    def __post_init__(self):
        self.double = self.price * 2  # in
price = 6  # in
note = "rush"  # out
order = Order(price, note)  # in
order.tags.append("x")  # out
result = order.double + order.price  # in
