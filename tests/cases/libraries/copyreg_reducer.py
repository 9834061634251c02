import copy
import copyreg
class Box:
    def __init__(self, n):
        self.n = n  # in
def reduce_box(box):
    return Box, (box.n + 1,)  # in
copyreg.pickle(Box, reduce_box)  # in
result = copy.deepcopy(Box(1)).n  # in
