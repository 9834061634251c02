"""Values that are neither numbers nor strings."""
import datetime
import decimal
import types
import numpy
order = types.SimpleNamespace(tier="gold".title())
money = decimal.Decimal("1.10") * 3
day = datetime.date(2024, 1, 31) + datetime.timedelta(1)
items = sorted([3, 1, 2])
mean = numpy.mean(items)
if order.tier == "gold":
    result = None
else:
    result = (money, day, mean)
