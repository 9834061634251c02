"""A class is made by type(), from a function's locals."""
def space():
    size = 4  # in
    return dict(locals())  # in
Made = type("Made", (), space())  # in
result = Made().size  # in
