/* A plan looks into objects many times for each call, and a call such as `print` may be in a loop. */
#include "runtime/peeking.h"
#include "semantics/classes.h"

static PyObject *
or_none(PyObject *borrowed)
{
    return Py_NewRef(borrowed ? borrowed : Py_None);
}

static PyObject *
inherited(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyTypeObject *type;
    PyObject *name;
    return PyArg_ParseTuple(arguments, "O!U", &PyType_Type, &type, &name) ? or_none(type_lookup(type, name)) : NULL;
}

static PyObject *
native_getter(PyObject *object, PyObject *name)
{
    PyObject *found = type_lookup(Py_TYPE(object), name);
    return found && (Py_IS_TYPE(found, &PyGetSetDescr_Type) || Py_IS_TYPE(found, &PyMemberDescr_Type)) ? found : NULL;
}

static PyObject *
attribute(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object, *name;
    if (!PyArg_ParseTuple(arguments, "OU", &object, &name)) {
        return NULL;
    }
    PyObject *own = native_getter(object, name), *getter = own ? own : native_getter(object, names->dict_);
    PyObject *found = getter ? Py_TYPE(getter)->tp_descr_get(getter, object, NULL) : Py_NewRef(Py_None);
    if (!found && PyErr_ExceptionMatches(PyExc_Exception)) {
        PyErr_Clear();
        Py_RETURN_NONE;
    }
    if (found && !own) {
        Py_SETREF(found, or_none(PyDict_Check(found) ? PyDict_GetItem(found, name) : NULL));
    }
    return found;
}

const PyMethodDef peeking_functions[] = {
    {"inherited", inherited, METH_VARARGS, NULL},
    {"attribute", attribute, METH_VARARGS, NULL},
    {0},
};
