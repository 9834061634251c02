import decimal
import statistics
decimal.getcontext().prec = 3  # in
values = [decimal.Decimal(1), decimal.Decimal(1), decimal.Decimal(2)]  # in
result = statistics.mean(values)  # in
