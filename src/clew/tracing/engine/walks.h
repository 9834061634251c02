/* Functions of the module that walk the unfolded graph. */
#pragma once

#include "graph.h"

PyObject *walk_causes(PyObject *module, PyObject *arguments);
PyObject *walk_path(PyObject *module, PyObject *arguments);
PyObject *walk_edges(PyObject *module, PyObject *root);
