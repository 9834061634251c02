"""A method is replaced on the class after an instance has used the old one."""
class Shape:
    def area(self):
        return 1  # out
shape = Shape()  # in
shape.area()  # out
def bigger(self):
    return 9  # in
Shape.area = bigger  # in
result = shape.area()  # in
