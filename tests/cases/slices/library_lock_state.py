"""Whether a lock can be had depends on who took it."""
import threading
l = threading.Lock()  # in
l.acquire()  # in
result = l.acquire(blocking=False)  # in
