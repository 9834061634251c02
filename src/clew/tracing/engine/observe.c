/* The operations that observers add: watching a line, noting values, and writes that a branch passed over. */
#include "engine.h"

#define LONGEST_NOTED_TEXT 200

bool
watch_wants(const Frame *frame)
{
    return engine.wanted_hit ? frame->hit == engine.wanted_hit : graph.forward || frame->hit >= engine.watched_hit;
}

void
watch_value(Frame *frame, Node node, PyObject *object)
{
    if (frame->hit && watch_wants(frame)) {
        DEPENDENCES(deps);
        depend(&deps, node);
        reach(NULL, &deps, object, ALL);
        depend(&deps, engine.watched_hit == frame->hit ? engine.watched : 0);
        engine.watched = dependences_join(&deps);
        engine.watched_hit = frame->hit;
    }
}

void
capture_value(Node node, PyObject *value)
{
    bool small = PyUnicode_CheckExact(value) ? PyUnicode_GET_LENGTH(value) <= LONGEST_NOTED_TEXT
                 : PyLong_CheckExact(value)  ? key_of(value) != 0
                                             : is_scalar(value);
    if (small) {
        graph_note_value(node, value);
    }
}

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

/* A branch passed over a write, so what is there now depends on the branch. */
void
might_have_written(Frame *frame, Node branch, uint32_t where, uint32_t name)
{
    enum { ITEMS_OF_OPERAND, ATTRIBUTE_OF_OPERAND, GLOBALS, NAMESPACE, ITEMS_OF_GLOBAL, ITEMS_OF_ATTRIBUTE, CELL };
    PyObject *object = where == NAMESPACE                             ? frame->namespace
                       : where == GLOBALS || where == ITEMS_OF_GLOBAL ? globals_of(frame)
                                                                      : frame->operands[0];
    object = object && PyCell_Check(object) && where != CELL ? PyCell_GET(object) : object;
    if (object && where >= ITEMS_OF_GLOBAL) {
        PyObject *text = PyTuple_GET_ITEM(frame->program->objects, name);
        object = where == CELL              ? object
                 : where == ITEMS_OF_GLOBAL ? PyDict_GetItem(object, text)
                                            : stored_attribute(object, text);
        where = ITEMS_OF_OPERAND;
    }
    if (object && where == ITEMS_OF_OPERAND && PyCFunction_Check(object)) { /* append = rows.append */
        object = PyCFunction_GET_SELF(object);
    }
    if (!object || is_scalar(object)) {
        return;
    }
    Shadow *shadow = where == ATTRIBUTE_OF_OPERAND ? attributes_of(object, true) : shadow_of(object);
    if (where == ITEMS_OF_OPERAND) {
        shadow_taint(shadow, branch);
    }
    else if (shadow) {
        Key key = frame->program->keys[name];
        bool inherits = where == ATTRIBUTE_OF_OPERAND && !key_slot(shadow, key);
        PyTypeObject *type = PyType_Check(object) ? (PyTypeObject *)object : Py_TYPE(object);
        Node held = node_join(key_read(shadow, key), inherits ? class_inherited(type, NULL, key) : 0);
        key_write(shadow, key, node_join(held, branch));
        if (PyType_Check(object)) {
            classes_forget();
        }
    }
}
