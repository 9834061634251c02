import inspect
LIMIT = 4 * 2  # in
def fetch(
    name,
    limit=LIMIT,  # in
):
    pass
bound = inspect.signature(fetch).bind("a")  # in
bound.apply_defaults()  # in
result = bound.arguments["limit"]  # in
