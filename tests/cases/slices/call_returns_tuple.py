"""Each item of a returned tuple has its own history."""
def stats(values):
    low = min(values)  # out
    high = max(values)  # in
    return low, high  # in
data = [3, 9, 4]  # in
_, top = stats(data)  # in
result = top  # in
