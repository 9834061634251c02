"""A store just before a failing load of a name is not lost."""
def probe(flag):
    seen = 1  # out
    try:
        seen = flag * 2  # in
        missing_name
    except NameError:
        return seen  # in
size = 4  # in
result = probe(size)  # in
