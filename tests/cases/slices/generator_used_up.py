"""A generator that was used up gives nothing more."""
gen = (n for n in (1, 2))  # in
first = list(gen)  # in
result = list(gen)  # in
