"""A chain of maps reads and writes the dicts that it was given."""
from collections import ChainMap
defaults = {"size": 1}  # in
local = {}  # in
settings = ChainMap(local, defaults)  # in
defaults["size"] = 2  # in
settings["area"] = settings["size"] ** 2  # in
result = local["area"]  # in
