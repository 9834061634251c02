"""Dynamic slices: the executed instructions that a value depends on, through data or control.

    def area(width, height, label):
        title = label.upper()
        return width * height

    slice_function_at_return(area, 2, 3, "door").lines      # {"shapes.py": [3]}

docs/slicing.md says what a slice holds, and docs/limits.md what it cannot.
"""

from typing import TYPE_CHECKING

from clew.exports import exported_from

if TYPE_CHECKING:
    from clew.slicing._public import *  # noqa: F403
else:
    __getattr__, __dir__ = exported_from("clew.slicing._public", globals())
