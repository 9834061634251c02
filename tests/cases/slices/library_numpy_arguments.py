"""What NumPy changes may be given by position or by name."""
import numpy as np
a, b, c = np.zeros(2), np.zeros(2), np.zeros(2)
np.ones(2).cumsum(0, None, a)  # in
np.copyto(dst=b, src=4)  # in
with np.nditer([c, a], op_flags=[["readwrite"], ["readonly"]]) as pairs:
    for target, source in pairs:
        target[...] = source + 1  # in
result = (b + c).tolist()  # in
