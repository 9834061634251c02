/* What operators, truth, iteration and patterns read and write. */
#pragma once

#include "semantics/step.h"

/* A loop over a list or a tuple. The loop keeps the sequence alive. */
typedef struct {
    PyObject *sequence;
    Py_ssize_t index;
} Cursor;

/* An operator is a tuple: its flags, and the names of its method, its reflection and any in-place form. */
void operate(Step *step, Dependences *deps, PyObject *left, PyObject *right, PyObject *operator);
/* For one that the same step is going to come to. If that works in place, its right operand is not in sight. */
void operate_later(Step *step, Dependences *deps, PyObject *left, PyObject *right, PyObject *operator);
void test_truth(Step *step, Dependences *deps, PyObject *object);
void iterate(Step *step, Dependences *deps, PyObject *iterable, Cursor *cursor);
Node iterate_next(Step *step, Dependences *deps, PyObject *iterator, Cursor *cursor);
void unpack(Step *step, Dependences *deps, PyObject *iterable, const uint32_t *targets, uint32_t count, uint32_t star);
void match_keys(Step *step, Dependences *deps, PyObject *subject, PyObject *keys);
void match_class(Step *step, Dependences *deps, PyObject *subject, PyObject *type, PyObject *named,
                 uint32_t positional);
