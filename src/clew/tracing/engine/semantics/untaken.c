#include "semantics/untaken.h"
#include "semantics/attributes.h"
#include "semantics/classes.h"

/* Borrowed. NULL unless the object itself keeps it, so that none of the program's code has to run. */
static PyObject *
stored_attribute(PyObject *object, PyObject *name)
{
    PyObject *descriptor = class_attribute(Py_TYPE(object), name).value;
    if (descriptor && Py_TYPE(descriptor)->tp_descr_get && !Py_IS_TYPE(descriptor, &PyMemberDescr_Type)) {
        return NULL;
    }
    PyObject *value = PyObject_GenericGetAttr(object, name);
    if (!value) {
        PyErr_Clear();
    }
    bool kept = value && Py_REFCNT(value) > 1;
    Py_XDECREF(value);
    return kept ? value : NULL;
}

void
might_have_written(Node branch, Where where, PyObject *holder, PyObject *name, Key key)
{
    PyObject *object = holder && PyCell_Check(holder) && where != WHERE_CELL ? PyCell_GET(holder) : holder;
    bool in_items = where != WHERE_ATTRIBUTE && where != WHERE_GLOBAL && where != WHERE_NAME;
    if (object && where == WHERE_ITEMS_OF_GLOBAL) {
        object = PyDict_GetItem(object, name);
    }
    else if (object && where == WHERE_ITEMS_OF_ATTRIBUTE) {
        object = stored_attribute(object, name);
    }
    if (object && in_items && PyCFunction_Check(object)) { /* append = rows.append */
        object = PyCFunction_GET_SELF(object);
    }
    if (!object || is_scalar(object)) {
        return;
    }
    Shadow *shadow = where == WHERE_ATTRIBUTE ? attributes_of(object, true) : shadow_of(object);
    if (in_items) {
        shadow_taint(shadow, branch);
    }
    else if (shadow) {
        bool inherits = where == WHERE_ATTRIBUTE && !key_slot(shadow, key);
        PyTypeObject *type = PyType_Check(object) ? (PyTypeObject *)object : Py_TYPE(object);
        Node held = node_join(key_read(shadow, key), inherits ? class_inherited(type, NULL, key) : 0);
        key_write(shadow, key, node_join(held, branch));
        if (PyType_Check(object)) {
            classes_forget();
        }
    }
}
