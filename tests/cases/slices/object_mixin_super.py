"""Cooperative methods follow the order of the bases."""
class A:
    def tags(self):
        return ["a"]  # in
class B(A):
    def tags(self):
        return super().tags() + ["b"]  # in
class C(A):
    def tags(self):
        return super().tags() + ["c"]  # in
class Unused(A):
    def tags(self):
        return ["u"]  # out
class D(B, C):  # in
    pass
Unused().tags()  # out
result = D().tags()  # in
