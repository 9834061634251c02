"""The number of tries depends on what kept failing."""
replies = ["x", "y", "7"]  # in
tries = 0  # in
noise = 0  # out
for reply in replies:  # in
    tries += 1  # in
    noise += 2  # out
    try:
        int(reply)  # in
        break
    except ValueError:
        continue
result = tries  # in
