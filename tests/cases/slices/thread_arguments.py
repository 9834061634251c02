"""A thread's arguments come from where it was made."""
import threading
found = {}  # in
def work(n):
    found["n"] = n + 1  # in
size = 4  # in
spare = 9  # out
thread = threading.Thread(target=work, args=(size,))  # in
thread.start()  # in
thread.join()
result = found["n"]  # in
