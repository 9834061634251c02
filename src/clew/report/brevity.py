"""Values and text, cut to fit on a line."""

from clew.tracing.recording.values import Hidden, Sketch

_WIDEST_VALUE = 60
_WIDEST_SKETCH = 100


def cut_to(text: str, width: int) -> str:
    return text[:width] + "…" * (len(text) > width)


def brief(value: object) -> str:
    return cut_to(repr(value), _WIDEST_SKETCH if isinstance(value, Sketch | Hidden) else _WIDEST_VALUE)
