"""A dict that is filled after it is made."""


def build(prices):
    out = {}
    for name, cents in prices:
        out[name] = cents * 2
    return out


result = build([("mug", 650), ("kettle", 3900)])
