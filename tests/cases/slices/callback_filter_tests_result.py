"""A filter tests the truth of the container that its function returns."""
members = {"a": [], "b": []}  # in
members["b"].append(1)  # in
def members_of(name):
    return members[name]  # in
result = list(filter(members_of, "ab"))  # in
