"""The second lap loses a cent."""
total = 0
for price in (25.0, 19.99, 30.0):
    if price < 20:
        cents = int(price * 100)  # in
    else:
        cents = round(price * 100)  # out
    total += cents  # in
