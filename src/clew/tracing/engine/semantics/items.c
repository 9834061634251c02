/* Items: a list by index, and a dict or set by key. Whatever cannot be placed reads or changes the whole. */
#include "semantics/items.h"
#include "semantics/calls.h"
#include "semantics/classes.h"
#include "semantics/models.h"
#include "semantics/reach.h"

#define LONGEST_EXACT_SLICE 4096

/* Whether the class has its own Python method for this. If that is traced it speaks for itself. */
bool
item_delegated(Step *step, Dependences *deps, PyObject *container, PyObject *method)
{
    PyTypeObject *type = Py_TYPE(container);
    if (PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE)) {
        return false;
    }
    ClassAttribute found = class_attribute(type, method);
    if (found.traced) {
        depend(deps, found.node);
    }
    else if (kind_of(container) == KIND_TABLE) {
        return false;
    }
    else if (found.untraced && (method == names->setitem_ || method == names->delitem_)) {
        reach(step, deps, container, ALL | WRECK | BOUNDED);
    }
    else if (found.untraced) {
        reach(step, deps, container, ALL | BOUNDED);
    }
    return found.traced;
}

static Py_ssize_t
as_index(PyObject *number, Py_ssize_t otherwise)
{
    int overflow = 1;
    long long value = PyLong_Check(number) ? PyLong_AsLongLongAndOverflow(number, &overflow) : 0;
    return overflow ? otherwise : (Py_ssize_t)value;
}

/* The place that a key names, or -1. Counting from the end, or failing to, depends on the length. */
static Py_ssize_t
locate(Dependences *deps, PyObject *sequence, PyObject *key)
{
    Py_ssize_t index = as_index(key, PY_SSIZE_T_MAX), length = Py_SIZE(sequence);
    Shadow *shadow = sequence_find(sequence);
    if (shadow) {
        depend(deps, shadow->moved);
    }
    if (index < 0 || index >= length) {
        shadow_read_shape(shadow, deps);
    }
    return index < -length || index >= length ? -1 : index < 0 ? index + length : index;
}

static Key
identify(Step *step, Dependences *deps, PyObject *key)
{
    reach(step, deps, key, VALUE);
    return key_of(key);
}

/* `bounds` are the start, stop and stride. */
void
items_slice(Step *step, Dependences *deps, PyObject *container, PyObject *const bounds[3])
{
    Kind kind = kind_of(container);
    if (kind != KIND_LIST && kind != KIND_TUPLE) {
        reach(step, deps, container, ITEMS);
        return;
    }
    Shadow *shadow = sequence_find(container);
    Py_ssize_t start = as_index(bounds[0], 0), stop = as_index(bounds[1], PY_SSIZE_T_MAX);
    Py_ssize_t stride = bounds[2] == Py_None ? 1 : as_index(bounds[2], 0);
    bool from_end = start < 0 || stop < 0 || stop > Py_SIZE(container);
    Py_ssize_t count = stride > 0 ? PySlice_AdjustIndices(Py_SIZE(container), &start, &stop, stride) : PY_SSIZE_T_MAX;
    if (!shadow || count > LONGEST_EXACT_SLICE || !is_scalar(bounds[0])) {
        depend(deps, shadow_contents(shadow));
        return;
    }
    depend(deps, shadow->moved);
    if (from_end) {
        shadow_read_shape(shadow, deps);
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        depend(deps, index_read(shadow, start + i * stride));
    }
}

/* What a subscript does to a table is for the model of its method to say. `objects` begins with the table. */
static OUT_OF_LINE void
on_table(Step *step, Dependences *deps, PyObject *method, PyObject **objects, Py_ssize_t count)
{
    PyObject *function = Py_XNewRef(class_attribute(Py_TYPE(objects[0]), method).value);
    Arguments arguments = {objects, (Node[3]){0}, count, count, NULL};
    call_model(step, deps, function ? model_of(function) : NULL, function, &arguments);
    Py_XDECREF(function);
}

void
item_read(Step *step, Dependences *deps, PyObject *container, PyObject *key)
{
    Kind kind = kind_of(container);
    if ((kind == KIND_LIST || kind == KIND_TUPLE) && PyLong_Check(key)) {
        Py_ssize_t index = locate(deps, container, key);
        Shadow *shadow = shadow_find(container);
        depend(deps, shadow && index >= 0 ? index_read(shadow, index) : 0);
    }
    else if (PySlice_Check(key)) {
        PySliceObject *slice = (PySliceObject *)key;
        items_slice(step, deps, container, (PyObject *[]){slice->start, slice->stop, slice->step});
    }
    else {
        Key identity = identify(step, deps, key);
        if (identity && is_keyed(kind)) {
            depend(deps, key_read(shadow_find(container), identity));
        }
        else if (kind != KIND_ATOM) {
            reach(step, deps, container, ITEMS);
        }
    }
}

/* Reading a `defaultdict` may add the key. */
void
item_load(Step *step, Dependences *deps, PyObject *container, PyObject *key)
{
    if (known_kind(container) == KIND_TABLE) {
        on_table(step, deps, names->getitem_, (PyObject *[]){container, key}, 2);
        return;
    }
    item_read(step, deps, container, key);
    if (known_kind(container) == KIND_DEFAULT_DICT && !key_slot(shadow_find(container), key_of(key))) {
        call_default_factory(step, deps, container);
    }
    Node node = step_commit(step, deps);
    if (known_kind(container) == KIND_DEFAULT_DICT) {
        Key identity = key_of(key);
        Shadow *shadow = shadow_of(container);
        if (!identity) {
            shadow_change(shadow, node);
            step_touch(step, shadow, CHANGE);
        }
        else if (!key_slot(shadow, identity)) {
            key_write(shadow, identity, node);
            shadow_reshape(shadow, node);
            step_remember(step, shadow, identity);
        }
    }
}

static void
change_whole(Step *step, Dependences *deps, PyObject *container, PyObject *value)
{
    Kind kind = kind_of(container);
    bool library = kind != KIND_LIST && !is_keyed(kind);
    reach(step, deps, container, ITEMS | CHANGE | (library ? WRECK | BOUNDED : 0));
    reach(step, deps, value, library ? VALUE : kind == KIND_LIST ? ITEMS : 0);
    step_commit(step, deps);
}

/* The step has its node. */
void
entry_store(Step *step, PyObject *container, Key key, Node value)
{
    Node place = step->last;
    Shadow *shadow = shadow_of(container);
    if (key_write(shadow, key, step->last = step_storing(step, value))) {
        key_entry(shadow, key)->place = place;
        shadow_reshape(shadow, place);
    }
}

void
item_store(Step *step, Dependences *deps, PyObject *container, PyObject *key, PyObject *value, Node node)
{
    Kind kind = kind_of(container);
    Key identity = kind == KIND_LIST ? 0 : identify(step, deps, key);
    if (kind == KIND_LIST && PyLong_Check(key)) {
        Py_ssize_t index = locate(deps, container, key);
        depend(deps, node);
        Node stored = step_commit(step, deps);
        if (index >= 0) {
            index_write(sequence_of(container), index, stored);
        }
    }
    else if (kind == KIND_TABLE) {
        depend(deps, node);
        on_table(step, deps, names->setitem_, (PyObject *[]){container, key, value}, 3);
    }
    else if (identity && is_keyed(kind)) {
        step_commit(step, deps);
        entry_store(step, container, identity, node);
    }
    else {
        depend(deps, node);
        change_whole(step, deps, container, value);
    }
}

void
item_delete(Step *step, Dependences *deps, PyObject *container, PyObject *key)
{
    Kind kind = kind_of(container);
    Key identity = kind == KIND_LIST ? 0 : identify(step, deps, key);
    if (kind == KIND_LIST && PyLong_Check(key)) {
        Py_ssize_t index = locate(deps, container, key);
        Node node = step_commit(step, deps);
        if (index >= 0) {
            index_remove(sequence_of(container), index, node);
        }
    }
    else if (identity && is_keyed(kind)) {
        if (may_be_caught(step)) {
            key_read_presence(shadow_find(container), identity, deps);
        }
        key_remove(shadow_of(container), identity, step_commit(step, deps));
    }
    else {
        change_whole(step, deps, container, Py_None);
    }
}

void
item_contains(Step *step, Dependences *deps, PyObject *container, PyObject *item)
{
    Kind kind = kind_of(container);
    Key identity = identify(step, deps, item);
    if (identity && is_keyed(kind)) {
        key_read_presence(shadow_find(container), identity, deps);
    }
    else {
        reach(step, deps, container, is_keyed(kind) ? SHAPE : is_scalar(item) ? ITEMS : VALUE);
        step->reads |= VALUE;
        step->feeds_back = true;
    }
}

/* The step has its node. Where the item lands depends on everything that made the list this long. */
void
item_insert(Step *step, PyObject *list, Py_ssize_t index, Node item)
{
    Shadow *shadow = sequence_of(list);
    index_insert(shadow, index, step->last);
    index_write(shadow, index, node_of(step->site, 0, shadow->shape, item, 0, 0));
}

void
items_extend(Step *step, Dependences *deps, PyObject *list, PyObject *iterable)
{
    reach(step, deps, iterable, ITEMS);
    Node node = step_commit(step, deps);
    Shadow *shadow = sequence_of(list);
    shadow_extend(shadow, node);
    /* A generator's items are yet to come, and a deque with a `maxlen` may drop some at the other end. */
    if (!PyList_Check(list)) {
        shadow_change(shadow, node);
    }
    step_touch(step, shadow, ITEMS);
}
