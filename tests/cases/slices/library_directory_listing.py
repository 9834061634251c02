"""A listing depends on the names that came and went below that directory."""
import glob
import os
import tempfile
from pathlib import Path
with tempfile.TemporaryDirectory() as root:
    os.makedirs(root + "/a/deep")  # in
    os.mkdir(root + "/b")  # out
    Path(root, "b", "x.txt").touch()  # out
    Path(root, "a", "deep", "y.txt").touch()  # in
    open(root + "/a/z.txt", "w").close()  # in
    open(root + "/a/gone.txt", "w").close()
    os.remove(root + "/a/gone.txt")  # in
    result = sorted(os.listdir(root + "/a")), len(glob.glob(root + "/a/*/*.txt"))  # in
