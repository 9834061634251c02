/* The `Model` type. */
#include "runtime/types.h"
#include "semantics/models.h"

static PyObject *
model_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    Model row;
    Effect *by_position = row.positional;
    if (!PyArg_ParseTuple(arguments, "III(IIII)IO!O!OOOO", &row.special, &row.flags, &row.itself, by_position,
                          by_position + 1, by_position + 2, by_position + 3, &row.keyword, &PyDict_Type, &row.keywords,
                          &PyTuple_Type, &row.accesses, &row.plan, &row.assumption, &row.brief, &row.home)) {
        return NULL;
    }
    row.is_pure = !row.special && !(row.flags & (FEEDS_BACK | ORACLE)) && !row.itself &&
                  !PyTuple_GET_SIZE(row.accesses) && row.plan == Py_None && row.assumption == Py_None &&
                  row.brief == Py_None && row.home == Py_None;
    Model *model = (Model *)type->tp_alloc(type, 0);
    if (model) {
        row.ob_base = model->ob_base;
        *model = row;
        Py_INCREF(model->keywords);
        Py_INCREF(model->accesses);
        Py_INCREF(model->plan);
        Py_INCREF(model->assumption);
        Py_INCREF(model->brief);
        Py_INCREF(model->home);
    }
    return (PyObject *)model;
}

static void
model_dealloc(Model *model)
{
    Py_DECREF(model->keywords);
    Py_DECREF(model->accesses);
    Py_DECREF(model->plan);
    Py_DECREF(model->assumption);
    Py_DECREF(model->brief);
    Py_DECREF(model->home);
    Py_TYPE(model)->tp_free(model);
}

PyTypeObject Model_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing.engine._native.Model",
    .tp_basicsize = sizeof(Model),
    .tp_new = model_new,
    .tp_dealloc = (destructor)model_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT,
};
