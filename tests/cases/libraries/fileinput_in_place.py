import fileinput
import pathlib
pathlib.Path("t.txt").write_text("a\n")  # in
for line in fileinput.input("t.txt", inplace=True):
    print(line.upper(), end="")  # in
result = pathlib.Path("t.txt").read_text()  # in
