PRICES = {"pen": 150, "pad": 400}


def total(items):
    cents = percent_off = 0
    for name, count in items:
        if count >= 10:
            percent_off = 20
        cents += PRICES[name] * count * (100 - percent_off) // 100
    return cents


def parcel(items):
    grams = 0
    for _, count in items:
        grams += 30 * count
    label = "heavy" if grams > 500 else "light"
    return label, len(items)
