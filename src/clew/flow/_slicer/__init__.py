"""Static slices.

The program is interpreted over abstract objects until nothing changes. That is Andersen's points-to analysis, with
calling contexts, and it finds the calls as it goes. Variables follow their def-use chains, and fields keep every value
that they are ever given. A statement depends on whichever statements write what it reads, so the same run leaves the
dependence graph behind.

    _project       the files that imports lead to
    _things        abstract objects
    _store         the cells that hold them, and the worklist
    _routine       a body, divided into the parts that a slice takes or leaves

The interpreter is one class, built up in layers:

    _heap          fields, exceptions, and objects that are handed to code outside the project
    _objects       classes and attributes
    _calls         calls
    _operators     iteration, comparison, subscripts and arithmetic
    _catalogued    libraries' objects, and what the catalogue says of them
    _library       models of the calls that move references about
    _variables     activations and their variables
    _reflection    variables that are reached other than by name
    _expressions   expressions and targets
    _interpreter   statements and patterns

    _importer      the calls that a library gets from outside
    _control       control dependence, with exceptions
    _dependence    the graph: data, control and order in time
    _walk          the search of that graph
    _assumptions   what is taken on trust
    _slice         criteria
"""

from clew.flow._slicer._slice import StaticSlice, static_slice

__all__ = ["StaticSlice", "static_slice"]
