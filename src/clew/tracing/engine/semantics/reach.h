/* Read or change what an object holds. */
#pragma once

#include "semantics/step.h"

/* `step` may be NULL, to read and change nothing. */
void reach_object(Step *step, Dependences *deps, PyObject *object, Effect effect);

HOT void
reach(Step *step, Dependences *deps, PyObject *object, Effect effect)
{
    if (effect && !is_scalar(object)) {
        reach_object(step, deps, object, effect);
    }
}
