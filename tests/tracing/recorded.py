"""Record source in this process, and verify what the instrumenter makes of code."""

import textwrap

from clew.bytecode import verify as verify_code
from clew.checked.oracles import with_oracles
from clew.slicing import DynamicSlice
from clew.tracing import Folding, Options, Policy, Settings, Sources, Tracer
from clew.tracing.instrumenter.checking import instrument
from clew.tracing.summary import Summary
from clew.tracing.summary.verifier import verify

FOLDING, PLAIN = Folding(), Options()
EVERY_OBSERVER = (
    Options(),
    Options(values=True),
    Options(untaken=True),
    Options(untaken=True, assertions=True, values=True),
)


def tracer_of(sink=FOLDING, options=PLAIN, memory=256, watchpoints=()):
    settings = with_oracles(Settings(memory)) if options.untaken else Settings(memory)
    policy = Policy(Sources([]), settings, lambda filename: options)
    policy.instrument = instrument
    return Tracer(policy, sink, watchpoints)


def record(source, sink=FOLDING, options=PLAIN, memory=256, watchpoints=()):
    """Run source as main.py. Return the recording, which has all its globals, and those globals."""
    source, namespace = textwrap.dedent(source).lstrip("\n"), {"__name__": "__main__"}
    with tracer_of(sink, options, memory, watchpoints) as tracer:
        exec(tracer.prepare(compile(source, "main.py", "exec"), source.encode()), namespace)
        variables = {name: tracer.read_variable(namespace, name) for name in namespace if not name.startswith("__")}
        return tracer.recording(variables=variables), namespace


def lines_of(recording, name="result"):
    return DynamicSlice(recording, recording.slice([recording.variables[name]])).lines.get("main.py", [])


def check(code, options):
    """Verify the bytecode and the summary of some code and of all within it. Return how many code objects that is."""
    work = [instrument(code, options)]
    for instrumented, summary, inner in work:
        verify_code(instrumented)
        verify(Summary._make(summary))
        work += inner.values()
    return len(work)
