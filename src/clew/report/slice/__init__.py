"""The views of a slice: `sliced` joins it to its source, for `text`, `page` and `graph`."""
