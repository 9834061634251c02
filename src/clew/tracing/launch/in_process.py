"""Trace one call or one module in the caller's process, and leave that as it was."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from types import FunctionType

from clew.tracing.engine import Mark
from clew.tracing.instrumenter import Options
from clew.tracing.launch.interest import Interest, Observation
from clew.tracing.launch.program import Program
from clew.tracing.launch.session import Session
from clew.tracing.policy import Policy
from clew.tracing.recording import Ending, Recording
from clew.tracing.recording.graph import Folding, Sink
from clew.tracing.settings import read_settings
from clew.tracing.sources import Sources
from clew.tracing.tracer import Tracer

_FOLDING = Folding()


def _policy(path: str, values: bool = False) -> Policy:
    settings = read_settings(os.getcwd())
    sources = Sources([os.getcwd(), os.path.dirname(path) or os.curdir], [os.path.realpath(path)], settings.untraced)
    return Policy(sources, settings, lambda filename: Options(values=values))


def record_call(call: Callable[[], object], function: FunctionType) -> Recording:
    """The ending's node is what the call returned. `function` is the one that it calls."""
    if Session.current:
        return Session.current.record_call(call)
    with Tracer(_policy(function.__code__.co_filename)) as tracer, tracer.tracing_existing_functions(function):
        value = call()
        return tracer.recording(tracer.take_outcome() | tracer.read(value))


def record_module(
    name: str, path: str, interest: Interest, sink: Sink = _FOLDING, *, imports_beside: bool = True
) -> Recording:
    """Run a module afresh, with the traced modules that it imports. `sys.modules` is left without the traced copies."""
    path = os.path.abspath(path)
    code, source = Program(path).compile()
    tracer = Tracer(_policy(path, interest.values), sink, interest.watchpoints)
    observation = Observation(interest, tracer)
    with _imported_afresh(tracer.policy, name, [os.path.dirname(path)] * imports_beside), tracer:
        spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, path))
        assert spec
        module = sys.modules[name] = module_from_spec(spec)
        tracer.policy.modules.add(name)
        with observation.listening():
            exec(tracer.prepare(code, source), vars(module))
        return observation.recording(vars(module), Mark(), Ending())


@contextmanager
def _imported_afresh(policy: Policy, name: str, directories: list[str]) -> Iterator[None]:
    def is_traced(module: object) -> bool:
        file = getattr(module, "__dict__", {}).get("__file__")
        return isinstance(file, str) and file.endswith(".py") and policy.sources.holds(policy.sources.spellings(file))

    hidden = {
        each: module
        for each, module in sys.modules.copy().items()
        if each == name or (each != "__main__" and is_traced(module))
    }
    for each in hidden:
        del sys.modules[each]
    sys.path[:0] = directories
    try:
        yield
    finally:
        for each in directories:
            sys.path.remove(each)
        for each in policy.modules - {"__main__"} | {name}:
            sys.modules.pop(each, None)
        sys.modules.update(hidden)
