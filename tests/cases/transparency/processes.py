import atexit
import multiprocessing
import os
import sys
import threading
import time


def square(n):
    return n * n


def late():
    time.sleep(0.05)
    print("a thread that outlives the main one")


if __name__ == "__main__":
    if hasattr(os, "fork"):
        if os.fork() == 0:
            print("a child that runs to the end")
            sys.exit(3)
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    for method in sorted({"fork", "spawn"}.intersection(multiprocessing.get_all_start_methods())):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(square, [2, 3]), flush=True)
    atexit.register(print, "at exit")
    threading.Thread(target=late).start()
    threading.Thread(target=lambda: [square(n) for n in iter(int, 1) if time.sleep(0.001)], daemon=True).start()
