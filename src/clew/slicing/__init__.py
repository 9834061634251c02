"""Dynamic slices: the executed instructions that a value depends on, through data or control.

    def area(width, height, label):
        title = label.upper()
        return width * height

    slice_function_at_return(area, 2, 3, "door").lines      # {"shapes.py": [3]}

docs/slicing.md says what a slice holds, and docs/limits.md what it cannot.
"""

from clew.slicing.api import RecordedRun, open_recording, slice_function_at_return, slice_module_at_return
from clew.slicing.instructions import SlicedInstruction
from clew.slicing.result import DynamicSlice

__all__ = [
    "DynamicSlice",
    "RecordedRun",
    "SlicedInstruction",
    "open_recording",
    "slice_function_at_return",
    "slice_module_at_return",
]
