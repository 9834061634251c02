"""What follows a validating call depends on its guard."""
limit = 10  # in
def validate(n):
    note = "checked"  # out
    if n > limit:  # in
        raise ValueError(n)
def run(n):
    validate(n)  # in
    return "fine"  # in
amount = 4  # in
result = run(amount)  # in
