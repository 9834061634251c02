"""The environment is written as a mapping and read by functions."""
import os
value = "blue"  # in
os.environ["CLEW_CASE_COLOUR"] = value  # in
os.environ.setdefault("CLEW_CASE_SHADE", "dark")  # in
result = os.getenv("CLEW_CASE_COLOUR"), os.path.expandvars("$CLEW_CASE_SHADE")  # in
del os.environ["CLEW_CASE_COLOUR"], os.environ["CLEW_CASE_SHADE"]  # out
