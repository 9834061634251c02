import tabulate

rows = [["spam", 41.9999, None], ["eggs\nham", 451, True], ["", -0.5, "x" * 30]]
result_grid = tabulate.tabulate(rows, headers=["item", "n", "note"], tablefmt="grid", maxcolwidths=[None, None, 12])
result_pipe = tabulate.tabulate(rows, tablefmt="pipe", floatfmt=".2f", showindex=True)
result_html = tabulate.tabulate({"a<": [1, 22], "b": [3.5, 4]}, headers="keys", tablefmt="html")
result_latex = tabulate.tabulate(rows, headers="firstrow", tablefmt="latex")
