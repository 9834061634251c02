/* What operators, truth, iteration and patterns read and write. */
#pragma once

#include "semantics/step.h"

/* A loop whose iterator nothing else can see, so that only the container matters. The loop keeps that alive. */
typedef struct {
    PyObject *container; /* None if the items depend on nothing but the iterable, and NULL if there is no such loop */
    Py_ssize_t index;    /* in a list or a tuple; or else what each lap reads of a dict or a set */
} Cursor;
enum { READS_KEYS = -1, READS_CONTENTS = -2 };

/* An operator is a tuple: its flags, and the names of its method, its reflection and any in-place form. */
void operate(Step *step, Dependences *deps, PyObject *left, PyObject *right, PyObject *operator);
/* For one that the same step is going to come to. If that works in place, its right operand is not in sight. */
void operate_later(Step *step, Dependences *deps, PyObject *left, PyObject *right, PyObject *operator);
void test_truth(Step *step, Dependences *deps, PyObject *object);
/* `is_private` says that only the loop refers to the iterable. */
Cursor cursor_over(PyObject *iterable, bool is_private);
void iterate(Step *step, Dependences *deps, PyObject *iterable);
void iterate_next(Step *step, Dependences *deps, PyObject *iterator);
void unpack(Step *step, Dependences *deps, PyObject *iterable, const uint32_t *targets, uint32_t count, uint32_t star);
void match_keys(Step *step, Dependences *deps, PyObject *subject, PyObject *keys);
void match_class(Step *step, Dependences *deps, PyObject *subject, PyObject *type, PyObject *named,
                 uint32_t positional);
