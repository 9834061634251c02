import prices


def test_quote():
    assert prices.quote(2)["net"] == 4


def test_label():
    assert prices.label(2) is not None


def test_fails():
    assert prices.price(11)
