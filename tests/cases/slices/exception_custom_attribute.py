"""An attribute of a user's exception carries a value."""
class Failed(Exception):
    def __init__(self, code, hint):
        super().__init__("failed")
        self.code = code  # in
        self.hint = hint  # out
code = 5  # in
try:
    raise Failed(code, "retry")  # in
except Failed as error:
    result = error.code  # in
