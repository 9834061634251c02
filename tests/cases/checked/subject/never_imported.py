import os  # missing
