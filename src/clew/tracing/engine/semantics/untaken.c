#include "semantics/untaken.h"
#include "semantics/attributes.h"
#include "semantics/classes.h"

#define DEEPEST_METHOD 2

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

/* A method of the program's own is taken to change the attributes that it names, itself or by way of other methods.
 * Return false if it may reach its object in some other way. */
static bool
might_have_run(Node branch, PyObject *object, PyObject *name, int depth)
{
    PyObject *method = class_attribute(Py_TYPE(object), name).value;
    if (depth > DEEPEST_METHOD || !method || !PyFunction_Check(method) || !signature_of(method)) {
        return false;
    }
    PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(method);
    bool is_plain = !code->co_ncellvars && !code->co_nfreevars; /* `super()` needs a cell */
    for (Py_ssize_t i = 0; is_plain && i < PyTuple_GET_SIZE(code->co_names); i++) {
        PyObject *each = PyTuple_GET_ITEM(code->co_names, i);
        PyObject *global = PyDict_GetItem(PyFunction_GET_GLOBALS(method), each);
        if (class_attribute(Py_TYPE(object), each).traced) {
            is_plain = might_have_run(branch, object, each, depth + 1);
            continue;
        }
        is_plain = !(global && PyFunction_Check(global)) && each != names->dict_ &&
                   PyUnicode_CompareWithASCIIString(each, "setattr");
        might_have_written(branch, WHERE_ATTRIBUTE, object, each, key_of(each));
        might_have_written(branch, WHERE_ITEMS_OF_ATTRIBUTE, object, each, key_of(each));
    }
    return is_plain;
}

/* With WHERE_ITEMS, `name` is that of the method which was not called, or is empty. */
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
    if (where == WHERE_ITEMS && kind_of(object) == KIND_OWN &&
        !class_attribute(Py_TYPE(object), names->setitem_).value && might_have_run(branch, object, name, 0)) {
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
