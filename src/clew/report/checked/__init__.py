"""The reports of checked coverage."""
