"""Which clause catches depends on the classes that it names."""
expected = KeyError  # in
try:
    try:
        {}["a"]  # in
    except expected:  # in
        result = "inner"  # in
except Exception:
    result = "outer"  # out
