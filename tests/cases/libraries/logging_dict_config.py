import io
import logging
import logging.config
stream = io.StringIO()
layout = "%(levelname)s|%(message)s"  # in
logging.config.dictConfig({  # in
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"f": {"format": layout}},  # in
    "handlers": {"h": {"class": "logging.StreamHandler", "stream": stream, "formatter": "f"}},  # in
    "loggers": {"shop": {"handlers": ["h"], "propagate": False}},
})
logging.getLogger("shop").error("no %s", "stock")  # in
result = stream.getvalue()  # in
