"""Threads add to one total under a lock."""
import threading
lock = threading.Lock()
total = 0  # in
visits = 0  # out
def work(n):
    global total, visits
    with lock:
        total += n  # in
        visits += 1  # out
threads = [threading.Thread(target=work, args=(n,)) for n in (1, 2)]  # in
for thread in threads:
    thread.start()  # in
for thread in threads:
    thread.join()
result = total  # in
