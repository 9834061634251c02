"""Static slices.

The program is interpreted over abstract objects until nothing changes. That is Andersen's points-to analysis, with
calling contexts, and it finds the calls as it goes. Variables follow their def-use chains, and fields keep every value
that they are ever given. A statement depends on whichever statements write what it reads, so the same run leaves the
dependence graph behind.

What the text shows:

    _project       the files that imports lead to
    _survey        the attributes and methods that they mention
    _narrowing     what `isinstance` tests say of variables
    _routine       a body, divided into the parts that a slice takes or leaves

The abstract machine. Python's operations are defined by each other, so its last five files make up one class:

    _things        abstract objects
    _store         the cells that hold them, and the worklist
    _activations   which calls are kept apart
    _heap          fields, exceptions, and objects that are handed to code outside the project
    _objects       classes and attributes
    _calls         calls
    _operators     iteration, comparison, subscripts and arithmetic
    _machine       libraries' objects, and what the catalogue says of them

What drives the machine:

    _models        library calls that move references about
    _reflection    variables that are reached other than by name
    _variables     variables
    _expressions   expressions and targets
    _statements    statements and patterns
    _importer      the calls that a library gets from outside

The slice:

    _control       control dependence, with exceptions
    _clock         what runs before what
    _dependence    the graph
    _walk          the search of that graph
    _assumptions   what is taken on trust
    _slice         criteria
"""

from clew.flow._slicer._slice import StaticSlice, static_slice

__all__ = ["StaticSlice", "static_slice"]
