"""An exception is kept, and read after its handler has ended."""
errors = []  # in
limit = 4  # in
try:
    raise ValueError(limit * 2)  # in
except ValueError as error:
    errors.append(error)  # in
result = str(errors[0])  # in
