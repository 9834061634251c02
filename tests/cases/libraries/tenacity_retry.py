import tenacity
tries = []
@tenacity.retry(stop=tenacity.stop_after_attempt(5))
def flaky():
    tries.append(1)  # in
    if len(tries) < 3:  # in
        raise ValueError
    return len(tries) * 10  # in
result = flaky()  # in
