"""A subclass of list has both items and attributes."""
class Stack(list):
    def push(self, item):
        self.pushes = 1  # out
        super().append(item)  # in
stack = Stack()  # in
stack.push(4)  # in
stack.name = "s"  # out
result = stack[0]  # in
