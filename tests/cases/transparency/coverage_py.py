import pathlib

import coverage

pathlib.Path("measured.py").write_text("""
def sign(n):
    while n > 9:
        n //= 10
    if n < 0:
        return -1
    for digit in range(n):
        try:
            yield digit
        finally:
            pass
    if n: yield n
    with open(__file__):
        return

list(sign(20))
""")
measure = coverage.Coverage(branch=True, data_file=None, include=["measured.py"])
measure.start()
import measured

measure.stop()
measure.report(show_missing=True)
