import plistlib
data = {"a": [1]}  # in
data["a"].append(2)  # in
result = plistlib.loads(plistlib.dumps(data, fmt=plistlib.FMT_BINARY))["a"][1]  # in
