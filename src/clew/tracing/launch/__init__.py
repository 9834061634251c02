"""The ways to run something under a tracer: a whole program, a module as an import would, one call, or a session."""

from clew.tracing.launch.in_process import record_call, record_module
from clew.tracing.launch.interest import Interest
from clew.tracing.launch.program import Program
from clew.tracing.launch.session import Session
from clew.tracing.launch.whole import record_program

__all__ = ["Interest", "Program", "Session", "record_call", "record_module", "record_program"]
