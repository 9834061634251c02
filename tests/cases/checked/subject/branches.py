import logging
import warnings

log = logging.getLogger(__name__)
REGISTRY = {}
mode = "slow"

def local(weight):
    cost, note = 5, ""  # checked
    limit = 10  # checked
    if weight > limit:  # checked
        cost += 5  # missing
    if weight > 100:  # unchecked
        note = "huge"  # missing
    return cost  # checked
def empty_loop(items):
    total = 0  # checked
    for item in items:  # checked
        total += item  # missing
    return total  # checked
def appends(items, item):
    if item:  # checked
        items.append(item)  # missing
class Account:
    def __init__(self):
        self.balance = 0  # checked
        self.visits = 0  # unchecked
        self.entries = []  # checked
    def deposit(self, amount):
        if amount > 0:  # checked
            self.balance += amount  # missing
        if amount > 1:  # unchecked
            self.visits += 1  # missing
        if amount > 2:  # checked
            self.entries.append(amount)  # missing
    def withdraw(self, amount):
        if amount > self.balance:  # checked
            return  # checked
        self.balance -= amount  # missing
    def settle(self, due):
        if due:  # checked
            self.withdraw(due)  # missing
def registers(name):
    if name:  # checked
        REGISTRY[name] = 1  # missing
def switches(fast):
    global mode
    if fast:  # checked
        mode = "fast"  # missing
def counter():
    count = 0  # checked
    def step(really):
        nonlocal count
        if really:  # checked
            count += 1  # missing
    step(False)  # checked
    return count  # checked
def is_wanted(item):
    return item > 5  # checked
def yields(items):
    for item in items:  # checked
        if is_wanted(item):  # checked
            yield item  # missing
def is_kept(item):
    return item > 5  # checked
def comprehends(items):
    return [item for item in items if is_kept(item)]  # checked
def quiet(verbose):
    if verbose:  # checked
        print("working")  # missing
def silent(verbose):
    if verbose:  # checked
        log.warning("working")  # missing
def calm(old):
    if old:  # checked
        warnings.warn("old")  # missing
def calls_back(callback, ready):
    if ready:  # checked
        callback()  # missing
def may_be_unbound(make, add):
    if make:  # unchecked
        items = []  # missing
    if add:  # unchecked
        items.append(1)  # missing
    return 1  # checked
def searches(items):
    found = None  # unchecked
    for item in items:  # checked
        if item < 0:  # checked
            continue  # checked
        if item > 5:  # checked
            found = item  # checked
            break  # checked
    return found  # checked
def searches_in_vain(items):
    for item in items:  # unchecked
        if item:  # unchecked
            break  # unchecked
class Echo:
    __slots__ = ("paused", "lines", "hook")
    def __init__(self, lines):
        self.lines = lines  # unchecked
        self.paused = True  # checked
    def write(self, text):
        if not self.paused:  # checked
            self.lines.append(text)  # missing
    def hooker(self):
        def decorate(function, first):
            if first or function is None:  # checked
                self.hook = function  # checked
                return function  # checked
            self.hook = None  # missing
        return decorate  # checked
def tells_of_numbers(listener, texts):
    for text in texts:  # checked
        try:
            int(text)  # checked
        except ValueError:  # checked
            continue  # checked
        listener.tell(text)  # missing
def collects(item):
    items = []  # checked
    append = items.append  # unchecked
    if item:  # checked
        append(item)  # missing
    return items  # checked
def sign(number):
    if number < 0:  # checked
        return -1  # unchecked
    return 1  # checked
class Flag:
    def __bool__(self):
        return False  # checked
def asks_object(flag):
    size = 1  # checked
    if flag:  # checked
        size = 2  # missing
    return size  # checked
