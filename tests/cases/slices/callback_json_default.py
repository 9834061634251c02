"""An encoder reads an object through whichever function it is given."""
import json
class A:
    pass
a = A()  # in
a.n = [1]  # in
a.m = 2  # out
a.n.append(2)  # in
class E(json.JSONEncoder):
    def default(self, o):
        return o.n  # in
b = A()  # in
b.z = 1  # in
result = json.dumps([a], cls=E), json.dumps(b, default=vars)  # in
