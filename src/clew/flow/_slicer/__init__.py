"""Static slices of one file.

The file is interpreted over abstract objects until nothing changes. That is Andersen's points-to analysis, and it finds
the calls as it goes. Variables follow their def-use chains, and fields keep every value that they are ever given. A
statement depends on whichever statements write what it reads, so the same run leaves the dependence graph behind.

    _store         abstract objects, the cells that hold them, and the worklist
    _routine       a body, divided into the units that a slice takes or leaves
    _objects       attributes, calls, and objects that escape to code outside the file
    _operators     iteration, comparison, subscripts and arithmetic
    _library       what built-in and standard functions do
    _interpreter   statements, expressions and patterns
    _dependence    the graph: data, control, exceptions and order in time
    _walk          the search of that graph
    _reflection    what has to be assumed
    _slice         criteria
"""

from clew.flow._slicer._slice import StaticSlice, static_slice

__all__ = ["StaticSlice", "static_slice"]
