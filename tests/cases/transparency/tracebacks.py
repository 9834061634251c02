import traceback
import warnings


def fail(table):
    return table["a"]["b"] + table.missing(1)


for table in ({}, {"a": {"b": 1}}, {"a": None}):
    try:
        fail(table)
    except Exception:
        print(traceback.format_exc())
traceback.print_stack()
warnings.warn("from the top", stacklevel=2)
