#include "semantics/classes.h"
#include "semantics/libraries.h"

void
classes_forget(void)
{
    memset(classes->cached, 0, sizeof classes->cached);
}

/* What wrote the name in the classes that come after `after`, or in all if that is NULL. */
Node
class_inherited(PyTypeObject *type, PyObject *after, Key key)
{
    DEPENDENCES(deps);
    for (Py_ssize_t i = 0; type->tp_mro && i < PyTuple_GET_SIZE(type->tp_mro); i++) {
        PyObject *base = PyTuple_GET_ITEM(type->tp_mro, i);
        if (after) {
            after = base == after ? NULL : after;
            continue;
        }
        Shadow *shadow = shadow_find(base);
        depend(&deps, key_read(shadow, key));
        if (key_slot(shadow, key)) {
            break;
        }
    }
    return dependences_join(&deps);
}

static Signature *
wrapped_signature(PyObject *wrapper, const char *member)
{
    PyObject *function = native_member(wrapper, member);
    return function ? adopt(function) : NULL;
}

static Signature *
method_signature(PyTypeObject *type, PyObject *name)
{
    PyObject *method = type_lookup(type, name);
    return method ? adopt(method) : NULL;
}

static ClassAttribute
describe(PyObject *value)
{
    ClassAttribute found = {.value = value, .lookup = value ? PLAIN : ABSENT};
    PyTypeObject *type = value ? Py_TYPE(value) : NULL;
    if (!value || (!type->tp_descr_get && !type->tp_descr_set)) {
        return found;
    }
    if (type == &PyFunction_Type) {
        found.untraced = !(found.traced = adopt(value));
    }
    else if (type == &PyStaticMethod_Type || type == &PyClassMethod_Type) {
        found.traced = wrapped_signature(value, "__func__");
    }
    else if (PyType_IsSubtype(type, &PyProperty_Type) && type->tp_descr_get == PyProperty_Type.tp_descr_get) {
        found.lookup = (found.traced = wrapped_signature(value, "fget")) ? TRACED_DESCRIPTOR : PYTHON_DESCRIPTOR;
    }
    else if (method_signature(type, names->get_) || method_signature(type, names->set_)) {
        await_class(type);
        found.lookup = TRACED_DESCRIPTOR;
    }
    else if (type != &PyMemberDescr_Type && !PyType_HasFeature(type, Py_TPFLAGS_METHOD_DESCRIPTOR)) {
        bool native = PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE);
        found.lookup = native ? NATIVE_DESCRIPTOR : type->tp_descr_set ? PYTHON_DESCRIPTOR : CACHING_DESCRIPTOR;
        found.untraced = !native;
    }
    return found;
}

ClassAttribute
class_attribute(PyTypeObject *type, PyObject *name)
{
    Key key = key_of_name(name);
    CachedAttribute *entry = class_cached(type, key);
    if (entry) {
        return entry->attribute;
    }
    ClassAttribute found;
    await_class(type);
    do { /* another thread may replace it while Python is being asked */
        PyObject *value = Py_XNewRef(type_lookup(type, name));
        found = describe(value);
        Py_XDECREF(value);
    } while (found.value != type_lookup(type, name));
    found.node = class_inherited(type, NULL, key);
    if (type->tp_version_tag) {
        *class_cache_place(type, key) = (CachedAttribute){type->tp_version_tag, THE_LONG_WAY, false, key, found};
    }
    return found;
}

void
class_forget(PyTypeObject *type)
{
    for (size_t i = 0; type->tp_version_tag && i < CACHED_ATTRIBUTES; i++) {
        if (classes->cached[i].version == type->tp_version_tag) {
            classes->cached[i].key = 0;
        }
    }
}
