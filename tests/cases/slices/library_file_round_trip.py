"""What is written to a file is read back, and the other file stays out."""
import os
import tempfile
with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "a.txt")  # in
    other = os.path.join(folder, "b.txt")  # out
    with open(path, "w") as file:
        file.write("stale")  # out
    with open(path, "w") as file:  # in
        file.write("one\n")  # in
    with open(other, "w") as file:  # out
        file.write("noise")  # out
    with open(path) as file:  # out
        peek = file.read()  # out
    with open(path, "a") as file:  # in
        print("two", file=file)  # in
    with open(path) as file:  # in
        file.readline()  # in
        result = file.read()  # in
