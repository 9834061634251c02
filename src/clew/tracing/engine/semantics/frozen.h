/* Containers whose items cannot change. */
#pragma once

#include "semantics/questions.h"

bool is_frozen(Dependences *deps, PyObject *object);
bool container_freeze(PyObject *container);
void container_frozen_by(Shadow *shadow, Node node);
