from subject import declarations

def test_total():
    assert declarations.total([1, 2]) == 6
