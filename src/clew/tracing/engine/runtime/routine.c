/* The `Routine` type. Instrumented code starts by negating its routine, to get its frame. */
#include "runtime/frame.h"
#include "runtime/types.h"

static PyObject *
routine_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    const char *words, *packed;
    Py_ssize_t size, packed_size;
    PyObject *objects, *variables, *original;
    if (!PyArg_ParseTuple(arguments, "y#O!O!y#O!", &words, &size, &PyTuple_Type, &objects, &PyTuple_Type, &variables,
                          &packed, &packed_size, &PyCode_Type, &original)) {
        return NULL;
    }
    Layout layout;
    if (packed_size != sizeof layout) {
        return PyErr_Format(PyExc_ValueError, "the engine was built from another schema");
    }
    memcpy(&layout, packed, sizeof layout);
    if (layout.sites >= SITE_LIMIT / 2 - graph->sets.site_count) {
        return PyErr_Format(PyExc_MemoryError, "more than %u places to trace", SITE_LIMIT / 2);
    }
    Routine *routine = (Routine *)type->tp_alloc(type, 0);
    if (!routine) {
        return NULL;
    }
    routine->signature = (Signature){
        .bytes = routine->signature.bytes,
        .variables = Py_NewRef(variables),
        .code_size = layout.code_units,
        .flags = layout.flags,
        .positional_only = layout.positional_only,
        .positional = layout.positional,
        .keyword_only = layout.keyword_only,
        .parameters = layout.positional + layout.keyword_only + !!(layout.flags & STAR) + !!(layout.flags & STAR_STAR),
    };
    routine->layout = layout;
    routine->objects = Py_NewRef(objects);
    routine->original = Py_NewRef(original);
    routine->words = malloc((size_t)size + 1);
    routine->keys = calloc((size_t)PyTuple_GET_SIZE(objects) + 1, sizeof(Key));
    if (!routine->words || !routine->keys) {
        Py_DECREF(routine);
        return PyErr_NoMemory();
    }
    memcpy(routine->words, words, (size_t)size);
    routine->probes = routine->words + (size_t)size / sizeof(uint32_t) - (2 * layout.code_units / PROBE_SPACING + 1);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(objects); i++) {
        PyObject *name = PyTuple_GET_ITEM(objects, i);
        routine->keys[i] = PyUnicode_CheckExact(name) ? key_of(name) : 0;
    }
    routine->is_listed = layout.flags & HIDDEN; /* nobody asks which of a library's lines ran */
    routine->signature.first_site = layout.flags & HIDDEN ? 0 : sets_add_sites(&graph->sets, layout.sites);
    return (PyObject *)routine;
}

static void
routine_dealloc(Routine *routine)
{
    for (Frame *frame = routine->spare, *next; frame; frame = next) {
        next = frame->older;
        free(frame->step.touches);
        free(frame->step.binding.parameters);
        free(frame);
    }
    free(routine->words);
    free(routine->keys);
    Py_DECREF(routine->objects);
    Py_DECREF(routine->original);
    Py_DECREF(routine->signature.variables);
    Py_TYPE(routine)->tp_free(routine);
}

static PyObject *
routine_reduce(PyObject *Py_UNUSED(routine), PyObject *Py_UNUSED(protocol))
{
    return Py_BuildValue("O()", &PyBytes_Type);
}

static PyObject *
routine_take_ran(Routine *routine, PyObject *arguments)
{
    const struct {
        int64_t place, line;
    } *flags;
    Py_ssize_t size;
    PyObject *ran;
    if (!PyArg_ParseTuple(arguments, "y#O!", &flags, &size, &PySet_Type, &ran)) {
        return NULL;
    }
    size_t count = (size_t)size / sizeof *flags;
    for (size_t i = 0; i < count; i++) {
        if (routine->words[flags[i].place]) {
            PyObject *line = PyLong_FromLongLong(flags[i].line);
            int status = line ? PySet_Add(ran, line) : -1;
            Py_XDECREF(line);
            if (status < 0) {
                return NULL;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        routine->words[flags[i].place] = 0;
    }
    Py_RETURN_NONE;
}

static PyObject *
routine_first_site(Routine *routine, void *Py_UNUSED(closure))
{
    return PyLong_FromUnsignedLong(routine->signature.first_site);
}

PyTypeObject Routine_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing.engine._native.Routine",
    .tp_basicsize = sizeof(Routine),
    .tp_new = routine_new,
    .tp_dealloc = (destructor)routine_dealloc,
    .tp_as_number = &(PyNumberMethods){.nb_negative = (unaryfunc)frame_enter},
    .tp_methods = (PyMethodDef[]){{"__reduce_ex__", routine_reduce, METH_O, NULL},
                                  {"take_ran", (PyCFunction)routine_take_ran, METH_VARARGS, NULL},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"first_site", (getter)routine_first_site, NULL, NULL, NULL}, {0}},
    .tp_flags = Py_TPFLAGS_DEFAULT,
};
