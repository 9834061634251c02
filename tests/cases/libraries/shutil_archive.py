import os
import shutil
os.mkdir("pack")
with open("pack/x", "w") as file:
    file.write("abc")  # in
shutil.make_archive("packed", "zip", "pack")  # in
shutil.unpack_archive("packed.zip", "unpacked")  # in
with open("unpacked/x") as file:
    result = file.read()  # in
