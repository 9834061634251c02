import tracemalloc


class Cell:
    pass


def churn():
    cells = [Cell() for _ in range(50)]
    for cell in cells:
        cell.items = [cell.__class__]
    return len(cells)


tracemalloc.start()
block = bytearray(1_000_000)
print(churn(), tracemalloc.get_object_traceback(block)[0].lineno, tracemalloc.get_traced_memory()[0] // 500_000)
tracemalloc.stop()
print(churn())
