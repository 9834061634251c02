/* Libraries' Python functions, which are traced from their first call. */
#pragma once

#include "semantics/signature.h"

/* Offer Python a function or method that is about to be called. Return its signature, if it is now traced. */
Signature *adopt(PyObject *callable);
/* C code is being given this object, and may call it or its methods. */
void await_calls_of(PyObject *object);
/* The same for the functions that an object of a C type refers to. */
void await_calls_within(PyObject *object);
void await_methods(PyTypeObject *type);

HOT void
await_class(PyTypeObject *type)
{
    if (!PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE)) {
        Shadow *shadow = shadow_find((PyObject *)type);
        shadow && shadow->offered ? (void)0 : await_methods(type);
    }
}
