"""An exception is wrapped, passes a finally block and is caught with its cause."""
key = "k"  # in
steps = []  # out
def load():
    try:
        return {}[key]  # in
    except KeyError as error:
        raise LookupError("load") from error  # in
    finally:
        steps.append("done")  # out
try:
    load()  # in
except LookupError as caught:
    result = caught.__cause__.args[0]  # in
