import sys


def work(values):
    total = 0
    for value in sorted(values):
        total += abs(value)
    values.append(total)
    return f"{total}"


events = []
sys.setprofile(lambda frame, event, what: events.append((event, frame.f_code.co_name, getattr(what, "__name__", what))))
work([2, -1])
sys.setprofile(None)
print(events)


def trace(frame, event, what):
    events.append((event, frame.f_code.co_name, frame.f_lineno, sorted(frame.f_locals)))
    return trace


events.clear()
sys.settrace(trace)
work([2, -1])
sys.settrace(None)
print(events)
