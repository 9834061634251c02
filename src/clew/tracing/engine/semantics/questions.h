/* What the engine asks Python, out of the program's sight and mostly only once. */
#pragma once

#include "shadow/slots.h"
#include "semantics/vocabulary.h"

typedef struct {
    bool running;
    int asking;
    PyObject *error; /* raised while asking, for the probe to pass on */

    /* The policy. `_native.pyi` says what each is asked. */
    PyObject *model_of, *kind_of, *stands_for, *adopt, *prepare;
    PyObject *secrets_in, *secret_named, *sketch, *spill, *holds;
    PyObject *spawned, *returned; /* stand for the starts of threads, and for their results */
    PyObject *assumptions, *cut_off;
    Shadow assumed; /* the site of each assumption, by place and reason */

    vectorcallfunc plain_entry, first_entry; /* of Python functions: see libraries.c */
    PyObject *builtins;
    PyTypeObject *routine_type, *method_wrapper_type, *abstract_type;
} Python;

extern Python *const python;

PyObject *ask(PyObject *function, PyObject *const *arguments, size_t count);
bool is_asking_here(void);
/* If asking has failed, raise its error and return true. */
bool raise_asking_error(void);
Kind kind_of_type(PyTypeObject *type);
struct Model *model_of(PyObject *callable);
Shadow *alias_of(PyObject *object);
Node assume(Site site, PyObject *reason);

HOT bool
is_scalar(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    return type == &PyLong_Type || type == &PyFloat_Type || type == &PyUnicode_Type || type == &PyBool_Type ||
           object == Py_None;
}

HOT bool
is_plain_sequence(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

/* Whether its length, and a dict's keys, are all in the shape of its shadow. */
HOT bool
has_plain_shape(PyObject *object)
{
    return is_plain_sequence(object) || PyDict_CheckExact(object);
}

static inline bool
has_dict(PyTypeObject *type)
{
    return type->tp_dictoffset || PyType_HasFeature(type, Py_TPFLAGS_MANAGED_DICT);
}

/* KIND_UNKNOWN if Python would have to be asked. */
HOT Kind
known_kind(PyObject *object)
{
    Shadow *type = shadow_find((PyObject *)Py_TYPE(object));
    return type ? (Kind)type->kind : KIND_UNKNOWN;
}

/* An object has the layout of its kind, so the kind licenses a cast. */
HOT Kind
kind_of(PyObject *object)
{
    Kind kind = known_kind(object);
    return kind ? kind : kind_of_type(Py_TYPE(object));
}

/* Whether C code gets at its value only through traced methods. */
static inline bool
is_opaque(Kind kind)
{
    return kind == KIND_OWN || kind == KIND_FOLLOWED;
}

static inline bool
is_whole(Kind kind)
{
    return kind == KIND_LIBRARY || kind == KIND_READER || kind == KIND_TABLE;
}

static inline bool
is_keyed(Kind kind)
{
    return kind == KIND_DICT || kind == KIND_DEFAULT_DICT || kind == KIND_SET;
}

static inline bool
holds_items(Kind kind)
{
    return kind == KIND_LIST || kind == KIND_TUPLE || is_keyed(kind);
}

/* Of an object whose kind holds items. */
static inline Py_ssize_t
container_size(PyObject *container)
{
    return PyAnyDict_Check(container)  ? PyDict_GET_SIZE(container)
           : PyAnySet_Check(container) ? PySet_GET_SIZE(container)
                                       : Py_SIZE(container);
}
