import io
import tarfile
payload = b"abc" * 2  # in
info = tarfile.TarInfo("x.txt")
info.size = len(payload)  # in
with tarfile.open("a.tar.gz", "w:gz") as archive:
    archive.addfile(info, io.BytesIO(payload))  # in
with tarfile.open("a.tar.gz") as archive:
    result = archive.extractfile("x.txt").read()  # in
