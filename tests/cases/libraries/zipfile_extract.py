import pathlib
import zipfile
text = "k" * 3  # in
with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("d/x.txt", text)  # in
with zipfile.ZipFile("a.zip") as archive:
    archive.extractall("out")  # in
result = pathlib.Path("out/d/x.txt").read_text()  # in
