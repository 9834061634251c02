import collections
import numpy as np
values = collections.UserList([1])  # in
values.append(5)  # in
np.set_printoptions(floatmode="fixed", precision=1)  # in
result = str(np.array(values) / 3)  # in
