"""The bits of `co_flags`, as plain numbers. It is not public: `CompilerFlags` is."""

OPTIMIZED, NEWLOCALS, VARARGS, VARKEYWORDS, NESTED, GENERATOR, NOFREE, COROUTINE = (1 << bit for bit in range(8))
ITERABLE_COROUTINE, ASYNC_GENERATOR = 0x100, 0x200
RESUMABLE = GENERATOR | COROUTINE | ASYNC_GENERATOR
"""With any of these, a call returns an object that runs the code later."""
