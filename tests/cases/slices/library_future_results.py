"""Each future holds the result of its own function."""
from concurrent.futures import ThreadPoolExecutor
def double(n):
    return n * 2  # in
def negate(n):
    return -n  # out
seven = 7  # in
with ThreadPoolExecutor(2) as pool:
    unwanted = pool.submit(negate, 3)  # out
    wanted = pool.submit(double, seven)  # in
    result = wanted.result()  # in
