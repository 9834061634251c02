import tabulate
tabulate.MIN_PADDING = 6  # in
rows = [["a", 1]]  # in
result = tabulate.tabulate(rows, headers=["k", "v"])  # in
