"""Decimal arithmetic consults a context that it is never given."""
import decimal
from decimal import Decimal
third = Decimal(1)  # in
with decimal.localcontext() as context:
    context.prec = 3  # in
    result = third / 3  # in
