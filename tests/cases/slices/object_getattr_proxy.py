"""A proxy forwards reads and writes to its target."""
class Target:
    pass
class Proxy:
    def __init__(self, target):
        object.__setattr__(self, "target", target)  # in
    def __getattr__(self, name):
        return getattr(self.target, name)  # in
    def __setattr__(self, name, value):
        setattr(self.target, name, value)  # in
proxy = Proxy(Target())  # in
proxy.x = 3  # in
proxy.y = 4  # out
result = proxy.x  # in
