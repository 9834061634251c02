"""The names of the package."""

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
