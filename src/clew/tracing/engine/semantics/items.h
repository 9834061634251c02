/* What loading, storing or deleting an item reads and writes. */
#pragma once

#include "semantics/step.h"

bool item_delegated(Step *step, Dependences *deps, PyObject *container, PyObject *method);
void item_read(Step *step, Dependences *deps, PyObject *container, PyObject *key);
void item_load(Step *step, Dependences *deps, PyObject *container, PyObject *key);
void entry_store(Step *step, PyObject *container, Key key, Node value);
void item_store(Step *step, Dependences *deps, PyObject *container, PyObject *key, PyObject *value, Node node);
void item_delete(Step *step, Dependences *deps, PyObject *container, PyObject *key);
void item_contains(Step *step, Dependences *deps, PyObject *container, PyObject *item);
void item_insert(Step *step, PyObject *list, Py_ssize_t index, Node item);
void items_extend(Step *step, Dependences *deps, PyObject *list, PyObject *iterable);
void items_slice(Step *step, Dependences *deps, PyObject *container, PyObject *const bounds[3]);
