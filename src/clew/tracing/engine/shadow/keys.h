/* Fingerprints of keys. Equal keys get the same one, and none of the program's code runs. */
#pragma once

#include "port/cpython.h"

typedef uint64_t Key; /* 0 if the object has none */

Key key_of(PyObject *object);
Key key_mix(Key a, Key b);
