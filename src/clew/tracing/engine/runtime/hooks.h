/* Where the engine stands between the program and the interpreter: code is instrumented as it is given to `exec`, and
 * looks as it did before to whatever reads its instructions. */
#pragma once

#include "port/cpython.h"

typedef struct {
    PyCFunctionObject *exec;
    PyMethodDef *plain, hooked;
    getattrofunc code_attribute;
} Hooks;

extern Hooks *const hooks;

bool hooks_find(PyObject *builtins);
void hooks_install(void);
void hooks_remove(void);
