/* What a caller needs to know of traced code. */
#pragma once

#include "semantics/questions.h"

/* The head of a routine, which is the last constant of its code. It is empty bytes to `marshal`, `pickle` and `hash`.
 * Its shadow is a mailbox: `base` is what defined the function, and `shape` what handed it to a library. */
typedef struct {
    PyBytesObject bytes;
    PyObject *variables; /* a tuple, which begins with the parameters */
    uint32_t code_size, flags;
    uint32_t positional_only, positional, keyword_only;
    uint32_t parameters; /* all of them, with *args and **kwargs */
    Site first_site;     /* 0 in a library's code, which has no sites */
} Signature;

/* NULL if it is not traced. A library may have given the constants to other instructions. */
HOT Signature *
signature_of_code(PyObject *code)
{
    PyObject *last = last_constant(code);
    bool is_traced = Py_IS_TYPE(last, python->routine_type) && ((Signature *)last)->code_size == Py_SIZE(code);
    return is_traced ? (Signature *)last : NULL;
}

/* Of a function or a bound method. */
HOT Signature *
signature_of(PyObject *callable)
{
    if (PyMethod_Check(callable)) {
        callable = PyMethod_GET_FUNCTION(callable);
    }
    return PyFunction_Check(callable) ? signature_of_code(PyFunction_GET_CODE(callable)) : NULL;
}

/* A function's docstring or constant default, by name. Each gets a site as an assumption does: see literals.py. */
static inline Node
literal_of(const Signature *function, PyObject *name)
{
    return function && function->first_site ? assume(function->first_site, name) : 0;
}
