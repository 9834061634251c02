"""A thread's own run method stores its answer."""
import threading
class Worker(threading.Thread):
    def __init__(self, n):
        super().__init__()
        self.n = n  # in
    def run(self):
        self.answer = self.n * 2  # in
size = 4  # in
worker = Worker(size)  # in
worker.start()  # in
worker.join()
result = worker.answer  # in
