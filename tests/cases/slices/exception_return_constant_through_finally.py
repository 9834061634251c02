"""A constant is returned through a finally block that branches."""
verbose = False  # out
log = []  # out
def work(n):
    try:
        if n > 2:  # in
            return 5  # in
        return 6  # out
    finally:
        log.append(n)  # out
size = 3  # in
result = work(size)  # in
