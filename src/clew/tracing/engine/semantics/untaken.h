/* Writes that a branch passed over. What is there now depends on the branch. */
#pragma once

#include "semantics/step.h"

/* `holder` is a namespace if `where` is in one, and otherwise the operation's operand. It may be NULL. */
void might_have_written(Node branch, Where where, PyObject *holder, PyObject *name, Key key);
