"""Line 8 does not run, as the tier is 'Gold'."""


def price(tier):
    cents = 100
    # Members pay less.
    if tier == "gold":
        cents -= 20
    return cents

tier = "gold".title()
result = price(tier)
