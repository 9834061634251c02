"""Methods, `out` arguments and the hidden generator all change arrays in place."""
import numpy as np
a = np.arange(6)  # in
b = np.array([3, 1, 0])  # in
c = np.ones(3)  # out
b.sort()  # in
c *= 2  # out
np.add(a, 1, a)  # in
a.reshape(2, 3)[0] = b  # in
a[a > 5] = 0  # in
np.linalg.norm(a)  # out
np.add.at(a, [0], 4)  # in
for r in a.reshape(3, 2):
    r[1] += 1  # in
np.random.seed(1)  # in
np.random.rand()  # in
np.random.shuffle(a)  # in
result = a.tolist()  # in
