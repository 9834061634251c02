import mmap
with open("m.bin", "wb") as file:
    file.write(b"hello")  # in
with open("m.bin", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    mapped[0:1] = b"J"  # in
with open("m.bin", "rb") as file:
    result = file.read()  # in
