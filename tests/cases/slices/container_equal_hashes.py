"""Keys whose hashes are equal stay apart, and keys that are equal do not."""
table = {}  # in
table[-1] = "a"  # in
table[-2] = "b"  # out
table[1] = "c"  # out
table[1.0] = "d"  # in
result = table[-1] + table[True]  # in
