from basket import parcel, total


def test_one_item():
    assert total([("pad", 2)]) == 800


def test_only_the_bulk_item_is_cheaper():
    assert total([("pen", 10), ("pad", 1)]) == 1600


def test_parcel():
    _, kinds = parcel([("pen", 20)])
    assert kinds == 1
