/* Empty the sinks, at a probe, where every node that is in use is among the roots. */
#pragma once

#include "port/cpython.h"

void drain(void);
PyObject *take_tape(PyObject *module, PyObject *arguments);
