/* What loading, storing or deleting an attribute reads and writes. */
#pragma once

#include "semantics/step.h"

Shadow *attributes_of(PyObject *object, bool make);
void attribute_read(Step *step, Dependences *deps, PyObject *object, PyObject *name, Key key);
void attribute_load(Step *step, Dependences *deps, PyObject *object, PyObject *name, Key key);
void attribute_store(Step *step, Dependences *deps, PyObject *object, PyObject *name, PyObject *value, bool raw);
