import lzma
rows = ["a\n"]  # in
rows.append("b\n")  # in
with lzma.open("a.xz", "wt") as file:
    file.writelines(rows)  # in
with lzma.open("a.xz", "rt") as file:
    result = file.read()  # in
