"""The compiler folds constant defaults into one tuple."""
def scale(  # in
    n,
    by=2,  # in
    unused=3,  # out
):
    return n * by  # in
def other(
    by=3,  # out
):
    return by
result = scale(4, unused=0)  # in
def key(
    n,
    sign=-1,  # in
):
    return n * sign  # in
result += sorted([1, 2], key=key)[0]  # in
