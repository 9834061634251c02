def price(count):
    audit = count * 100
    if count > 10:
        return 0
    return count * 2


def quote(count):
    return dict(net=price(count), tax=count / 5)


def label(count):
    return f"{count} items"
