/* Addresses are reused, and holding an object would delay its finaliser, so we watch it die. */
#pragma once

#include "port/cpython.h"

/* These types keep their dead for reuse, so the allocator does not see them go. */
#define RECYCLED_CONTAINERS(X) X(PyList_Type) X(PyDict_Type) X(PyTuple_Type)
#define RECYCLED_ITERATORS(X) X(PyListIter_Type) X(PyTupleIter_Type) X(PyRangeIter_Type)
#define RECYCLED(X)        \
    RECYCLED_CONTAINERS(X) \
    RECYCLED_ITERATORS(X)
#define AS_DESTRUCTOR(type) destructor of_##type;

/* What our hooks pass on to. */
typedef struct {
    PyMemAllocatorEx allocator;
    bool hook_ran;
    RECYCLED(AS_DESTRUCTOR)
} Deaths;

extern Deaths *const deaths;

void deaths_watch(void);
void deaths_ignore(void);
