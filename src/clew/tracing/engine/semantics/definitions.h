/* The objects that a definition makes, which get their shadows second-hand. */
#pragma once

#include "semantics/step.h"

void function_defined(PyObject *function, Node node);
/* `namespace` may be NULL. */
void namespace_gathered(PyObject *made, Shadow *namespace, Node *node);
