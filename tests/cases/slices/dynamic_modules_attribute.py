"""A global is set through its module object."""
import sys
level = 1  # out
sys.modules[__name__].level = 5  # in
result = level  # in
