"""The ways to run something under a tracer.

`whole` has a whole program, `in_process` one module or one call, `session` the cells of a notebook, and `child` a
process that a traced one has started. Each is imported by itself, as a run needs only one.
"""
