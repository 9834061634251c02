"""A short-circuiting consumer decides how far a generator's side effects go."""
seen = []  # in
limit = 2  # in
def note(n):
    seen.append(n)  # in
    return n > limit  # in
any(note(n) for n in range(9))  # in
result = seen  # in
