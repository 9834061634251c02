import io
import logging
import logging.handlers
import queue
stream, waiting = io.StringIO(), queue.Queue()
listener = logging.handlers.QueueListener(waiting, logging.StreamHandler(stream))
log = logging.getLogger("queued")
log.addHandler(logging.handlers.QueueHandler(waiting))
listener.start()
log.error("n=%d", 3)  # in
listener.stop()
result = stream.getvalue()  # in
