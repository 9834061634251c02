"""A listing and a test of existence depend on what made the files."""
import os
import pathlib
import tempfile
with tempfile.TemporaryDirectory() as top:  # in
    folder = os.path.join(top, "d")  # in
    os.makedirs(folder)  # in
    pathlib.Path(folder, "x.txt").write_text("a")  # in
    with open(os.path.join(top, "y.txt"), "w") as file:  # in
        file.write("b")
    spare = len(folder)  # out
    result = os.listdir(folder), os.path.exists(os.path.join(top, "y.txt"))  # in
