import warnings

def equal():
    return [1]  # checked
def true():
    return True  # checked
def member():
    return {"a": 1}  # checked
def message():
    return "text"  # unchecked
def set_up():
    return 2  # checked
def set_up_class():
    return 3  # checked
def in_failing_subtest():
    return 4  # unchecked
def raises_in_with(value):
    noise = value * 2  # unchecked
    if value < 0:  # checked
        raise ValueError("negative")  # checked
def raises_in_call(value):
    raise ValueError(value)  # checked
def raises_for_unittest():
    raise KeyError  # checked
def raises_for_unittest_call():
    return {}["absent"]  # checked
class Refusal(Exception):
    def __init__(self, code):
        self.code = code  # checked
def refuses():
    raise Refusal(3)  # checked
def warns():
    warnings.warn("old", DeprecationWarning)  # checked
def warns_in_call():
    warnings.warn("old", DeprecationWarning)  # checked
def warns_unittest():
    warnings.warn("old", DeprecationWarning)  # checked
def warns_recorded():
    warnings.warn("old", DeprecationWarning)  # checked
def warns_recwarn():
    warnings.warn("old", DeprecationWarning)  # checked
def warns_unheard():
    warnings.warn("old", DeprecationWarning)  # unchecked
def nearly():
    return 0.1 + 0.2  # checked
def array():
    return [1, 2]  # checked
def notifies(client):
    subject = "hello"  # checked
    client.send(subject)  # checked
def notifies_read(callback):
    callback(5)  # checked
def notifies_unheard(client):
    client.send("hello")  # unchecked
def notifies_autospec(callback):
    callback(5)  # checked
def transport(text):
    raise OSError  # missing
def uses_patched():
    transport("hello")  # checked
def documented(value):
    """
    >>> documented(2)
    4
    >>> documented(-1)
    Traceback (most recent call last):
    ValueError: negative
    >>> documented(0)
    zero
    0
    >>> _ = undocumented()
    """
    if value < 0:  # checked
        raise ValueError("negative")  # checked
    if value == 0:  # checked
        print("zero")  # checked
    return value * 2  # checked
def undocumented():
    return 1  # unchecked
class Shown:
    """
    >>> Shown()
    <shown>
    """
    def __repr__(self):
        return "<shown>"  # checked
def run_by_hand():
    return 6  # checked
