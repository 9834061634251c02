from subject import declarations

def test_total():
    with declarations.section():
        assert declarations.total([1, 2]) == 6
