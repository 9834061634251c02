"""Faults with known places, and where `pytest --why` and its peers rank them."""
