class Mismatch(AssertionError):
    pass

def same(found, wanted):
    assert found == wanted

def must_equal(found, wanted):
    if found != wanted:
        raise AssertionError(f"{found} is not {wanted}")

def give_up(reason):
    raise Mismatch(reason)

def note(reason):
    print(reason)

def approve(value):
    pass
