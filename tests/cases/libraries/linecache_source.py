import linecache
import pathlib
path = pathlib.Path("lines.txt")
with path.open("w") as file:
    file.write("a\n")  # in
    file.write("b\n")  # in
path.rename("moved.txt")  # in
result = linecache.getline("moved.txt", 2)  # in
