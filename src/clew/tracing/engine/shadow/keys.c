#include "shadow/keys.h"

#define DEEPEST_KEY 8

Key
key_mix(Key a, Key b)
{
    Key key = (a ^ a >> 31) * 0xBF58476D1CE4E5B9u + b;
    key = (key ^ key >> 29) * 0x94D049BB133111EBu;
    key ^= key >> 32;
    return key ? key : 1;
}

static bool
compares_like(PyObject *object, PyTypeObject *type)
{
    return Py_TYPE(object)->tp_richcompare == type->tp_richcompare && Py_TYPE(object)->tp_hash == type->tp_hash;
}

/* `hash` will not do: hash(-1) == hash(-2). */
static Key
key_within(PyObject *object, int depth)
{
    enum { TEXT = 1, BYTES, INTEGER, REAL, TUPLE, IDENTITY };
    if (PyUnicode_Check(object) && compares_like(object, &PyUnicode_Type)) {
        return key_mix(TEXT, (Key)PyUnicode_Type.tp_hash(object));
    }
    if (PyLong_Check(object) && compares_like(object, &PyLong_Type)) {
        int overflow;
        long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
        return overflow ? 0 : key_mix(INTEGER, (Key)value);
    }
    if (PyTuple_Check(object) && compares_like(object, &PyTuple_Type)) {
        Key key = depth < DEEPEST_KEY ? TUPLE : 0;
        for (Py_ssize_t i = 0; key && i < PyTuple_GET_SIZE(object); i++) {
            Key item = key_within(PyTuple_GET_ITEM(object, i), depth + 1);
            key = item ? key_mix(key, item) : 0;
        }
        return key;
    }
    if (PyFloat_CheckExact(object)) {
        double value = PyFloat_AS_DOUBLE(object);
        Key bits;
        memcpy(&bits, &value, sizeof bits);
        bool whole = value == floor(value);
        return !(fabs(value) < 0x1p62) ? 0 : whole ? key_mix(INTEGER, (Key)(long long)value) : key_mix(REAL, bits);
    }
    if (PyBytes_CheckExact(object)) {
        return key_mix(BYTES, (Key)PyBytes_Type.tp_hash(object));
    }
    bool by_identity = object == Py_None || Py_TYPE(object)->tp_richcompare == PyBaseObject_Type.tp_richcompare;
    return by_identity ? key_mix(IDENTITY, (uintptr_t)object) : 0;
}

Key
key_of(PyObject *object)
{
    return key_within(object, 0);
}
