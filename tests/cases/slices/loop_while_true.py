"""A loop that only a break ends."""
n = 27  # in
steps = 0  # in
top = 0  # out
while True:
    if n == 1:  # in
        break
    top = max(top, n)  # out
    n = n // 2 if n % 2 == 0 else 3 * n + 1  # in
    steps += 1  # in
result = steps  # in
