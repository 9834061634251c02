"""Arguments stay apart through *args and **kwargs."""
def logged(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)  # in
    return wrapper  # in
@logged
def area(label, w, *, h, note):
    return w * h  # in
label = "door"  # out
note = "oak"  # out
w = 2  # in
h = 5  # in
result = area(label, w, h=h, note=note)  # in
