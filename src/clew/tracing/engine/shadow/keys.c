#include "shadow/keys.h"

#define DEEPEST_KEY 8
enum { BYTES = TEXT_KEY + 1, INTEGER, REAL, TUPLE, IDENTITY };

static bool
compares_like(PyObject *object, PyTypeObject *type)
{
    return Py_TYPE(object)->tp_richcompare == type->tp_richcompare && Py_TYPE(object)->tp_hash == type->tp_hash;
}

static Key key_within(PyObject *object, int depth);

HOT Key
key_at(PyObject *object, int depth)
{
    if (PyUnicode_CheckExact(object)) {
        return key_of_name(object);
    }
    Py_ssize_t small = PyLong_CheckExact(object) ? small_integer_or(object, -1) : -1;
    return small >= 0 ? key_mix(INTEGER, (Key)small) : key_within(object, depth);
}

/* `hash` will not do: hash(-1) == hash(-2). */
static Key
key_within(PyObject *object, int depth)
{
    if (PyUnicode_Check(object) && compares_like(object, &PyUnicode_Type)) {
        return key_mix(TEXT_KEY, (Key)PyUnicode_Type.tp_hash(object));
    }
    if (PyLong_Check(object) && compares_like(object, &PyLong_Type)) {
        int overflow;
        long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
        return overflow ? 0 : key_mix(INTEGER, (Key)value);
    }
    if (PyTuple_Check(object) && compares_like(object, &PyTuple_Type)) {
        Key key = depth < DEEPEST_KEY ? TUPLE : 0;
        for (Py_ssize_t i = 0; key && i < PyTuple_GET_SIZE(object); i++) {
            Key item = key_at(PyTuple_GET_ITEM(object, i), depth + 1);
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
    return key_at(object, 0);
}
