"""What follows a with block runs because its manager swallowed the exception."""
class Quiet:
    def __init__(self, swallow):
        self.swallow = swallow  # in
    def __enter__(self):
        pass
    def __exit__(self, *error):
        return self.swallow  # in
swallow = True  # in
try:
    with Quiet(swallow):  # in
        raise KeyError
    result = "went on"  # in
except KeyError:
    result = "stopped"  # out
