/* Fingerprints of keys. Equal keys get the same one, and none of the program's code runs. */
#pragma once

#include "port/cpython.h"

typedef uint64_t Key; /* 0 if the object has none */

Key key_of(PyObject *object);

HOT Key
key_mix(Key a, Key b)
{
    Key key = (a ^ a >> 31) * 0xBF58476D1CE4E5B9u + b;
    key = (key ^ key >> 29) * 0x94D049BB133111EBu;
    key ^= key >> 32;
    return key ? key : 1;
}

enum { TEXT_KEY = 1 };

/* Of an exact string. */
HOT Key
key_of_name(PyObject *name)
{
    return key_mix(TEXT_KEY, (Key)(KEPT_HASH(name) == -1 ? PyObject_Hash(name) : KEPT_HASH(name)));
}
