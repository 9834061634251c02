/* The interpreter's own frame for a call. It stays where it is until the call returns or suspends. */
#pragma once

#include "port/cpython.h"

typedef struct {
    const uintptr_t *slots; /* the variables, and then the operand stack */
    const char *const *instruction, *start;
    PyObject *globals;
} Activation;

/* Find the one that is running. False unless its code is of this size, and ends with this constant. */
bool activation_find(Activation *found, PyObject *constant, Py_ssize_t code_size);

/* From 3.14, the low bits of a reference say whether it is counted. */
HOT PyObject *
untagged(uintptr_t reference)
{
    return (PyObject *)(PY_VERSION_HEX < 0x030E0000 ? reference : reference & ~(uintptr_t)3);
}

/* Borrowed, and NULL if the slot is. */
HOT PyObject *
activation_slot(const Activation *activation, size_t slot)
{
    return untagged(activation->slots[slot]);
}

/* Whether a slot has the only reference to its object. */
HOT bool
activation_owns(const Activation *activation, size_t slot)
{
    PyObject *object = activation_slot(activation, slot);
    return (uintptr_t)object == activation->slots[slot] && Py_REFCNT(object) == 1;
}

/* Of the instruction that is running, in bytes. */
HOT size_t
activation_offset(const Activation *activation)
{
    return (size_t)(*activation->instruction - activation->start);
}
