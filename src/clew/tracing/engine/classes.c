/* What a class says of a name, cached for as long as CPython's version tag says that the class is unchanged. */
#include "engine.h"

CachedAttribute cached_attributes[CACHED_ATTRIBUTES];

void
classes_forget(void)
{
    memset(cached_attributes, 0, sizeof cached_attributes);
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

static Program *
wrapped_program(PyObject *wrapper, PyObject *name)
{
    PyObject *function = PyObject_GenericGetAttr(wrapper, name);
    Program *program = function ? program_of(function) : NULL;
    PyErr_Clear();
    Py_XDECREF(function);
    return program;
}

static Program *
method_program(PyTypeObject *type, PyObject *name)
{
    PyObject *method = _PyType_Lookup(type, name);
    return method ? program_of(method) : NULL;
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
        found.untraced = !(found.program = program_of(value));
    }
    else if (type == &PyStaticMethod_Type || type == &PyClassMethod_Type) {
        found.program = wrapped_program(value, names.func_);
    }
    else if (type == &PyProperty_Type) {
        found.lookup = (found.program = wrapped_program(value, names.fget)) ? TRACED_DESCRIPTOR : PYTHON_DESCRIPTOR;
    }
    else if (method_program(type, names.get_) || method_program(type, names.set_)) {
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
    CachedAttribute *entry = class_cached(type, name);
    if (entry) {
        return entry->attribute;
    }
    ClassAttribute found = describe(_PyType_Lookup(type, name));
    found.node = class_inherited(type, NULL, key_of(name));
    *class_cache_place(type, name) =
        (CachedAttribute){type->tp_version_tag, false, false, ((PyASCIIObject *)name)->hash, found};
    return found;
}

/* A class copies its body's namespace. What `__init_subclass__` and the like have stored since then is newer. */
void
class_adopt(PyObject *type, Shadow *namespace)
{
    Shadow *shadow = shadow_of(type);
    shadow->named = true;
    shadow->base = node_join(shadow->base, namespace->base);
    shadow->summary = 0;
    for (uint32_t i = 0; namespace->keyed && i < namespace->capacity; i++) {
        Entry entry = namespace->entries[i];
        if (entry.node && !key_slot(shadow, entry.key)) {
            key_write(shadow, entry.key, entry.node);
        }
    }
    for (size_t i = 0; ((PyTypeObject *)type)->tp_version_tag && i < CACHED_ATTRIBUTES; i++) {
        if (cached_attributes[i].version == ((PyTypeObject *)type)->tp_version_tag) {
            cached_attributes[i].version = 0;
        }
    }
}
