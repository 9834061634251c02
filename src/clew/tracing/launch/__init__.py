"""The ways to run something under a tracer.

A whole program is what most runs are, and only that is loaded with the package. `in_process` has one module or one
call, and `session` the cells of a notebook.
"""

from clew.tracing.launch.interest import Interest
from clew.tracing.launch.program import Program
from clew.tracing.launch.whole import record_program

__all__ = ["Interest", "Program", "record_program"]
