import collections
import pickle
counts = collections.UserDict()
counts["a"] = [1]  # in
counts["a"].append(2)  # in
result = pickle.loads(pickle.dumps(counts))["a"]  # in
