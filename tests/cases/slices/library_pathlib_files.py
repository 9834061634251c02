"""A path's text follows it through a rename and a copy."""
import shutil
import tempfile
from pathlib import Path
with tempfile.TemporaryDirectory() as name:
    root = Path(name)  # in
    (root / "sub").mkdir()  # in
    draft = root / "draft.txt"  # in
    draft.write_text("old")  # out
    draft.write_text("new")  # in
    (root / "noise.txt").write_text("noise")  # out
    draft.rename(root / "final.txt")  # in
    shutil.copy(root / "final.txt", root / "sub")  # in
    result = (root / "sub" / "final.txt").read_text()  # in
