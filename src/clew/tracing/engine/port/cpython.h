/* All that depends on CPython's version, or on how it lays out an object. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#include "port/platform.h"

#ifdef Py_GIL_DISABLED
#define IS_FREE_THREADED true
#else
#define IS_FREE_THREADED false
#endif

#if PY_VERSION_HEX < 0x030C0000
#define RECURSION_REMAINING(thread) ((thread)->recursion_remaining)
#else
#define RECURSION_REMAINING(thread) ((thread)->py_recursion_remaining)
#endif

#if PY_VERSION_HEX < 0x030D0000
#define CURRENT_FRAME(thread) ((thread)->cframe->current_frame)
#else
#define CURRENT_FRAME(thread) ((thread)->current_frame)
#endif

#if PY_VERSION_HEX < 0x030F0000
#define PyAnyDict_Check PyDict_Check
#endif

/* The allocator sees the start of an object's block, which is before the object if it has headers. */
HOT const void *
block_of(PyObject *object)
{
    unsigned long flags = Py_TYPE(object)->tp_flags;
    const unsigned long managed = 1 << 3 | 1 << 4; /* weak references or a dict; 3.11 has no name for the first */
    return (char *)object - 2 * sizeof(void *) * (size_t)(!!(flags & Py_TPFLAGS_HAVE_GC) + !!(flags & managed));
}

HOT Py_ssize_t
small_integer_or(PyObject *integer, Py_ssize_t otherwise)
{
    PyLongObject *number = (PyLongObject *)integer;
#if PY_VERSION_HEX < 0x030C0000
    return (size_t)(Py_SIZE(number) + 1) < 3 ? Py_SIZE(number) * (Py_ssize_t)number->ob_digit[0] : otherwise;
#else
    return PyUnstable_Long_IsCompact(number) ? PyUnstable_Long_CompactValue(number) : otherwise;
#endif
}

/* Of an exact string: 64 bits of SipHash, or -1 if it has not been hashed. */
#define KEPT_HASH(text) (((PyASCIIObject *)(text))->hash)
/* Borrowed. It runs none of the program's code. */
#define type_lookup _PyType_Lookup

HOT PyObject *
last_constant(PyObject *code)
{
    PyObject *constants = ((PyCodeObject *)code)->co_consts;
    Py_ssize_t count = PyTuple_GET_SIZE(constants);
    return count ? PyTuple_GET_ITEM(constants, count - 1) : Py_None;
}

/* The iterator of a list or of a tuple. Its sequence is NULL once it has ended. */
typedef struct {
    PyObject_HEAD
    Py_ssize_t index;
    PyObject *sequence;
} SequenceIterator;

HOT const SequenceIterator *
as_sequence_iterator(PyObject *object)
{
    bool is_one = Py_IS_TYPE(object, &PyListIter_Type) || Py_IS_TYPE(object, &PyTupleIter_Type);
    return is_one ? (const SequenceIterator *)object : NULL;
}

/* What C code runs to call a Python function. Bytecode may go round it. */
static inline void
set_entry(PyObject *function, vectorcallfunc entry)
{
#if PY_VERSION_HEX < 0x030C0000
    ((PyFunctionObject *)function)->vectorcall = entry;
#else
    PyFunction_SetVectorcall((PyFunctionObject *)function, entry);
#endif
}

/* Of a weak reference or proxy. Borrowed, and None if it has gone or is going. */
static inline PyObject *
weak_target(PyObject *reference)
{
    PyObject *target = ((PyWeakReference *)reference)->wr_object;
    return Py_REFCNT(target) > 0 ? target : Py_None;
}

/* These return borrowed references. */
PyObject *generator_code(PyObject *generator);
PyObject *running_namespace(void);
PyObject *native_member(PyObject *object, const char *name);
void last_two_references(PyObject *object, PyObject *references[2]);

bool is_native_subclass(PyTypeObject *type, const char *name);
bool is_only_thread(void);
bool is_running_here(PyObject *code);
void finish_deferred_deaths(PyThreadState *thread);
void park_other_threads(void);
PyObject *run_at_bottom(PyObject *work, PyObject *argument);
