"""A default matters only to a call that leaves it in place."""
rate = 3  # in
fee = 9  # out
unit = "kg"  # in
def cost(n, scale=rate, extra=fee, *, label=unit):
    return n * scale + extra, label  # in
result = cost(2, extra=1)  # in
