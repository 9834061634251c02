import asyncio
class LimitError(Exception):
    pass
def any_message(amount):
    limit = 1  # checked
    if amount > limit:  # checked
        message = f"over by {amount - limit}"  # needed
        raise ValueError(message)  # checked
def matched_message():
    message = "matched"  # checked
    raise LimitError(message)  # checked
def printed_message():
    message = "printed"  # checked
    raise LimitError(message)  # checked
def caught_message():
    message = "caught"  # checked
    try:
        raise KeyError(message)  # checked
    except KeyError as error:  # checked
        return error.args[0]  # checked
def unittest_message():
    message = "unread"  # needed
    raise ValueError(message)  # checked
def unittest_matched_message():
    message = "read"  # checked
    raise ValueError(message)  # checked
def some_total(prices):
    total = sum(prices)  # weak
    return total * 1.2  # weak
def some_float():
    return 1.5  # weak
def some_for_unittest():
    return [1]  # weak
def searched():
    return "needle"  # checked
def pause():
    return asyncio.sleep(0)  # needed
async def answer():
    await pause()  # unchecked
    return 42  # checked
def clear(cart):
    cart.items = []  # missing
class Cart:
    def __init__(self):
        self.items = []  # checked
    def touch(self):
        self.audit = "touched"  # missing
    def fill(self):
        self.put()  # missing
    def put(self):
        self.items.append(0)  # missing
    def hand_over(self):
        clear(self)  # missing
    def add(self, item, level):
        if level > 5:  # unchecked
            self.touch()  # missing
        if level > 6:  # checked
            self.fill()  # missing
        self.items.append(item)  # checked
    def keep(self, level):
        if level > 7:  # checked
            self.hand_over()  # missing
