"""Each way to copy a dict keeps its keys apart."""
wanted = 1 + len("")  # in
spare = 2 + len("")  # out
first = {"a": wanted, "b": spare}
second = dict(first, c=spare)  # in
third = {**second.copy(), "d": spare}  # in
def take(**options):
    return dict(**options)  # in
result = take(**third)["a"]  # in
