/* Attributes. An object and its `__dict__` share one shadow, so a name is the same slot by either route. */
#include "semantics/attributes.h"
#include "semantics/classes.h"
#include "semantics/definitions.h"
#include "semantics/libraries.h"
#include "semantics/reach.h"

/* Borrowed: the object keeps it. */
static PyObject *
dict_of(PyObject *object)
{
    PyObject *dict = has_dict(Py_TYPE(object)) ? PyObject_GenericGetDict(object, NULL) : NULL;
    if (!dict) {
        PyErr_Clear();
    }
    Py_XDECREF(dict);
    return dict;
}

/* A container's own shadow is taken by its items. NULL if it has nowhere else. */
Shadow *
attributes_of(PyObject *object, bool make)
{
    Kind kind = kind_of(object);
    PyObject *holder = kind == KIND_MODULE || holds_items(kind) ? dict_of(object) : object;
    return !holder ? NULL : make ? shadow_of(holder) : shadow_find(holder);
}

/* The program is about to get hold of the object's `__dict__`. */
static void
attributes_expose(PyObject *object)
{
    Kind kind = kind_of(object);
    bool apart = holds_items(kind) || kind == KIND_CLASS || kind == KIND_MODULE || kind == KIND_THREAD_LOCAL;
    PyObject *dict = apart ? NULL : dict_of(object);
    Shadow *shadow = dict ? shadow_of(object) : NULL, *other = dict ? shadow_find(dict) : NULL;
    if (shadow != other) {
        if (other) {
            shadow_change(shadow, shadow_contents(other));
        }
        shadow_attach(block_of(dict), shadow_held(shadow));
    }
}

static Key
key_in(Kind kind, Key key)
{
    return kind == KIND_THREAD_LOCAL ? key_mix(key, PyThreadState_GetID(PyThreadState_Get())) : key;
}

/* What a weak proxy stands for, which something else keeps alive. */
static inline PyObject *
unwrap(PyObject *object)
{
    return PyWeakref_CheckProxy(object) ? weak_target(object) : object;
}

static bool
has_untraced_getter(PyTypeObject *type)
{
    return type->tp_getattro != PyObject_GenericGetAttr &&
           (class_attribute(type, names->getattr_).untraced || class_attribute(type, names->getattribute_).untraced);
}

/* Whether an instance's attributes are plain slots of its own shadow. */
static bool
has_slots(Kind kind)
{
    return is_opaque(kind) || kind == KIND_RECORD || kind == KIND_LIBRARY;
}

static void
note_loading(PyTypeObject *type, Key key, uint8_t way)
{
    if (class_cached(type, key)) {
        class_cached(type, key)->loads = way;
    }
}

static void
load_from_class(Step *step, Dependences *deps, PyObject *object, PyObject *name, Key key)
{
    ClassAttribute own = class_attribute((PyTypeObject *)object, name), meta = class_attribute(Py_TYPE(object), name);
    depend(deps, own.node);
    depend(deps, meta.node);
    bool computed = meta.lookup == PYTHON_DESCRIPTOR || (!own.value && has_untraced_getter(Py_TYPE(object)));
    if (computed || name == names->dict_) {
        reach(step, deps, object, ALL);
    }
    else if (name != names->annotations_) {
        note_loading(Py_TYPE(object), key, FROM_CLASS);
    }
}

void
attribute_read(Step *step, Dependences *deps, PyObject *object, PyObject *name, Key key)
{
    Kind kind = kind_of(object = unwrap(object));
    PyTypeObject *type = Py_TYPE(object);
    if (name == names->annotations_ && (kind == KIND_CLASS || kind == KIND_FUNCTION)) {
        /* From 3.14 the first read works them out, by a traced function, and keeps them. */
        depend(deps, key_slot(shadow_find(object), key));
        step_remember(step, shadow_of(object), key);
    }
    if ((name == names->doc_ || name == names->defaults_) && !key_slot(shadow_find(object), key)) {
        depend(deps, literal_of(signature_of(object), name));
    }
    if (kind == KIND_CLASS) {
        load_from_class(step, deps, object, name, key);
        return;
    }
    if (type == &PySuper_Type) { /* it refers to the instance, the class to start after and the instance's class */
        PyObject *classes[2];
        last_two_references(object, classes);
        if (classes[0] && PyType_Check(classes[1])) {
            depend(deps, class_inherited((PyTypeObject *)classes[1], classes[0], key));
        }
        return;
    }
    ClassAttribute found = class_attribute(type, name);
    bool built_in_method = found.lookup == PLAIN && PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) &&
                           PyType_HasFeature(Py_TYPE(found.value), Py_TPFLAGS_METHOD_DESCRIPTOR);
    Shadow *shadow = built_in_method ? NULL : is_opaque(kind) ? shadow_find(object) : attributes_of(object, false);
    Node slot = key_slot(shadow, key = key_in(kind, key));
    depend(deps, slot);
    if (!slot || found.lookup > PLAIN) {
        depend(deps, found.node);
    }
    if (!slot) {
        depend(deps, key_read(shadow, key));
    }
    if (found.lookup <= PLAIN && !has_untraced_getter(type)) {
        note_loading(type, key,
                     built_in_method          ? FROM_TYPE
                     : has_slots(kind)        ? FROM_INSTANCE
                     : type == &PyModule_Type ? FROM_MODULE
                                              : THE_LONG_WAY);
    }
    if (name == names->dict_) {
        attributes_expose(object);
    }
    else if (found.lookup == PYTHON_DESCRIPTOR ||
             (!slot && !found.value && kind != KIND_TABLE && has_untraced_getter(type))) {
        reach(step, deps, object, ALL | BOUNDED);
    }
    else if ((found.lookup == NATIVE_DESCRIPTOR && name != names->class_) || (kind == KIND_ALIAS && !found.value)) {
        reach(NULL, deps, object, ITEMS);
    }
    else if (found.lookup == CACHING_DESCRIPTOR && !slot) {
        reach(NULL, deps, object, ITEMS);
        if ((shadow = attributes_of(object, true))) {
            step_remember(step, shadow, key);
        }
    }
}

void
attribute_load(Step *step, Dependences *deps, PyObject *object, PyObject *name, Key key)
{
    attribute_read(step, deps, object, name, key);
    step_commit(step, deps);
}

/* `obj.__dict__ = dict` */
static void
replace_dict(PyObject *object, PyObject *dict, Node node)
{
    Shadow *shadow = shadow_of(dict);
    shadow_change(shadow, node);
    shadow_attach(block_of(object), shadow_held(shadow));
}

/* `value` is NULL to delete. `raw` is for `object.__setattr__`, which passes over the class's own. */
void
attribute_store(Step *step, Dependences *deps, PyObject *object, PyObject *name, PyObject *value, bool raw)
{
    Kind kind = kind_of(object = unwrap(object));
    PyTypeObject *type = Py_TYPE(object);
    ClassAttribute found = class_attribute(type, name), hook = {0};
    if (!raw && type->tp_setattro != PyObject_GenericSetAttr) {
        hook = class_attribute(type, value ? names->setattr_ : names->delattr_);
    }
    bool intercepts = found.lookup > PLAIN && Py_TYPE(found.value)->tp_descr_set;
    if (hook.traced || (intercepts && found.lookup == TRACED_DESCRIPTOR)) {
        depend(deps, hook.traced ? hook.node : found.node);
        step_commit(step, deps);
        return;
    }
    Key key = key_in(kind, key_of(name));
    if (hook.untraced || kind == KIND_ALIAS || (intercepts && (found.lookup == PYTHON_DESCRIPTOR || is_whole(kind)))) {
        depend(deps, key_read(attributes_of(object, false), key));
        reach(step, deps, object, ITEMS | CHANGE);
        reach(step, deps, value ? value : Py_None, VALUE | BOUNDED);
    }
    if (has_slots(kind) && type->tp_setattro == PyObject_GenericSetAttr && found.lookup <= PLAIN &&
        class_cached(type, key)) {
        class_cached(type, key)->stores_plainly = true;
    }
    if (!value && may_be_caught(step)) {
        key_read_presence(attributes_of(object, false), key, deps);
    }
    Node node = step_commit(step, deps);
    if (value && kind == KIND_CLASS) {
        function_defined(value, node);
        await_calls_of(value);
    }
    if (name == names->defaults_ || name == names->kwdefaults_) {
        function_defined(object, node);
    }
    Shadow *shadow = attributes_of(object, true);
    if (name == names->dict_ && value && PyDict_Check(value) && (is_opaque(kind) || kind == KIND_RECORD)) {
        replace_dict(object, value, node);
    }
    else if (!shadow || name == names->class_) {
        shadow_change(shadow_of(object), node);
    }
    else if (value) {
        name_write(shadow, key, node);
    }
    else {
        key_remove(shadow, key, node);
    }
}
