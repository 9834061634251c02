"""An item is unpacked as it is when its turn comes."""
import itertools
def area(width, height):
    return width * height  # in
second = [3, 4]  # in
areas = itertools.starmap(area, [[1, 2], second])  # in
first = next(areas)  # in
second[0] = 10  # in
result = next(areas)  # in
