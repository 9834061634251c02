"""A temporary file is written by its handle and read by its name."""
import json
import os
import tempfile
data = {"n": 1}  # in
data["m"] = 2  # in
with tempfile.NamedTemporaryFile("w+", delete=False) as file:  # in
    json.dump(data, fp=file)  # in
    file.write(" ")
    file.flush()  # in
    data["late"] = 3  # out
    with open(file.name) as again:  # in
        result = json.load(again)  # in
os.remove(file.name)  # out
