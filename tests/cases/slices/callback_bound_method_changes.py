"""A library that is given a built-in method changes that method's container."""
import contextlib
import json
import threading
log = []  # in
spare = []  # out
list(map(log.append, [1, 2]))  # in
json.loads('{"a": 1}', object_hook=log.append)  # in
with contextlib.ExitStack() as stack:
    stack.callback(log.append, "closed")  # in
list(map(spare.append, log))  # out
thread = threading.Thread(target=log.append, args=("thread",))  # in
thread.start()  # in
thread.join()
result = log  # in
