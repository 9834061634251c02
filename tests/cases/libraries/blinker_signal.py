import blinker
totals = {"n": 0}  # in
def add(sender, amount):
    totals["n"] += amount  # in
blinker.signal("paid").connect(add)  # in
blinker.signal("paid").send(None, amount=4)  # in
result = totals["n"]  # in
