"""A mutable default carries values from call to call."""
def collect(x, into=[]):  # in
    into.append(x)  # in
    return into  # in
collect(1)  # in
collect(2, [])  # out
result = collect(3)  # in
