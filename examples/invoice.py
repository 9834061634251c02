"""Print an invoice. The total is too low, and `make demo` shows why."""

from collections import Counter
from dataclasses import dataclass

PRICES = {"kettle": 3900, "mug": 650, "teapot": 2400}
WEIGHTS = {"kettle": 1.2, "mug": 0.3, "teapot": 0.8}
BULK_FROM = 6
BULK_PERCENT = 10
TAX_PERCENT = 20


@dataclass
class Customer:
    name: str
    town: str
    points: int = 0


def parse(order):
    for entry in order.split(","):
        count, product = entry.split()
        yield product, int(count)


def parcels(items):
    weight = sum(WEIGHTS[product] * count for product, count in items)
    return int(weight // 2) + 1


def subtotal(items, log):
    cents = 0
    percent_off = 0
    for product, count in items:
        log.append(f"{count:>3} x {product}")
        if count >= BULK_FROM:
            percent_off = BULK_PERCENT
        cents += PRICES[product] * count * (100 - percent_off) // 100
    return cents


def invoice(customer, order, sold):
    items = list(parse(order))
    log = [f"Invoice for {customer.name}, {customer.town}"]
    net = subtotal(items, log)
    sold.update(dict(items))
    customer.points += net // 1000
    log.append(f"Sent in {parcels(items)} parcels; {customer.points} points earned")
    print("\n".join(log))
    return net + net * TAX_PERCENT // 100


sold = Counter()
cafe = Customer("The Corner Cafe", "Whitby")
total = invoice(cafe, "12 mug, 1 kettle, 2 teapot", sold)
print(f"Total due: {total / 100:.2f}")
print(f"Best seller: {sold.most_common(1)[0][0]}")
