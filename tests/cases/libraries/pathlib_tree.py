import pathlib
root = pathlib.Path("tree")
(root / "a").mkdir(parents=True)  # in
(root / "a" / "x.txt").touch()  # in
(root / "a" / "y.txt").touch()
(root / "a" / "y.txt").unlink()  # in
result = [path.name for path in root.rglob("*.txt")]  # in
