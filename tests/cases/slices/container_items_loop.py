"""A loop over items picks one value."""
prices = {}  # in
prices["tea"] = 3  # in
notes = {}  # out
for name, price in prices.items():  # in
    notes[name] = "seen"  # out
    result = price  # in
