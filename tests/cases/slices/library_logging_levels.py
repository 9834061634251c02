"""A log holds only the calls that pass its level, as its formatter shows them."""
import io
import logging
stream = io.StringIO()  # in
handler = logging.StreamHandler(stream)  # in
handler.setFormatter(logging.Formatter("%(levelname)s %(message)s"))  # in
parent = logging.getLogger("shop")  # in
parent.addHandler(handler)  # in
parent.setLevel(logging.INFO)  # in
log = logging.getLogger("shop.till")  # in
items = [1]  # in
items.append(2)  # in
log.debug("hidden")  # out
log.info("sold %s", items)  # in
logging.getLogger("other").info("elsewhere")  # out
result = stream.getvalue()  # in
parent.removeHandler(handler)  # out
