/* The `Program` type. Instrumented code starts by negating its program, if that is true, to get its frame. */
#include "engine.h"

static PyObject *
program_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    const char *words;
    Py_ssize_t size;
    PyObject *objects, *variables;
    uint32_t sites;
    Program shape;
    if (!PyArg_ParseTuple(arguments, "y#O!O!(IIIIIIII)", &words, &size, &PyTuple_Type, &objects, &PyTuple_Type,
                          &variables, &sites, &shape.registers, &shape.operands, &shape.cursors, &shape.flags,
                          &shape.positional_only, &shape.positional, &shape.keyword_only)) {
        return NULL;
    }
    if (sites >= SITE_LIMIT / 2 - site_count) {
        return PyErr_Format(PyExc_MemoryError, "more than %u places to trace", SITE_LIMIT / 2);
    }
    Program *program = (Program *)type->tp_alloc(type, 0);
    if (!program) {
        return NULL;
    }
    program->objects = Py_NewRef(objects);
    program->variables = Py_NewRef(variables);
    program->words = malloc((size_t)size + 1);
    program->keys = calloc((size_t)PyTuple_GET_SIZE(objects) + 1, sizeof(Key));
    if (!program->words || !program->keys) {
        Py_DECREF(program);
        return PyErr_NoMemory();
    }
    memcpy(program->words, words, (size_t)size);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(objects); i++) {
        PyObject *name = PyTuple_GET_ITEM(objects, i);
        program->keys[i] = PyUnicode_CheckExact(name) ? key_of(name) : 0;
    }
    program->first_site = sites_new(sites);
    program->registers = shape.registers;
    program->operands = shape.operands;
    program->cursors = shape.cursors;
    program->flags = shape.flags;
    program->positional_only = shape.positional_only;
    program->positional = shape.positional;
    program->keyword_only = shape.keyword_only;
    return (PyObject *)program;
}

static void
program_dealloc(Program *program)
{
    for (Frame *frame = program->spare, *next; frame; frame = next) {
        next = frame->older;
        free(frame->touches);
        free(frame);
    }
    free(program->words);
    free(program->keys);
    Py_DECREF(program->objects);
    Py_DECREF(program->variables);
    Py_TYPE(program)->tp_free(program);
}

static int
program_bool(PyObject *Py_UNUSED(program))
{
    return 1;
}

static PyObject *
program_reduce(PyObject *Py_UNUSED(program), PyObject *Py_UNUSED(protocol))
{
    return Py_BuildValue("O()", &PyBytes_Type);
}

/* The segments, of those given, that have run since the last call. */
static PyObject *
program_take_ran(Program *program, PyObject *segments)
{
    PyObject *ran = PyTuple_Check(segments) ? PyList_New(0) : PyErr_Format(PyExc_TypeError, "expected a tuple");
    for (Py_ssize_t i = 0; ran && i < PyTuple_GET_SIZE(segments); i++) {
        PyObject *segment = PyTuple_GET_ITEM(segments, i);
        uint32_t *flag = &program->words[PyLong_AsUnsignedLong(segment)];
        if (*flag && PyList_Append(ran, segment) < 0) {
            Py_CLEAR(ran);
        }
        *flag = 0;
    }
    return ran;
}

static PyObject *
program_first_site(Program *program, void *Py_UNUSED(closure))
{
    return PyLong_FromUnsignedLong(program->first_site);
}

PyTypeObject Program_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing._engine.Program",
    .tp_basicsize = sizeof(Program),
    .tp_new = program_new,
    .tp_dealloc = (destructor)program_dealloc,
    .tp_as_number = &(PyNumberMethods){.nb_bool = program_bool, .nb_negative = (unaryfunc)frame_enter},
    .tp_methods = (PyMethodDef[]){{"__reduce_ex__", program_reduce, METH_O, NULL},
                                  {"take_ran", (PyCFunction)program_take_ran, METH_O, NULL},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"first_site", (getter)program_first_site, NULL, NULL, NULL}, {0}},
    .tp_flags = Py_TPFLAGS_DEFAULT,
};
