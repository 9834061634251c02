/* The library calls that act on only part of an argument. Each declines what it cannot place, and the model's
 * effects on whole arguments then apply. */
#include "semantics/attributes.h"
#include "semantics/classes.h"
#include "semantics/items.h"
#include "semantics/libraries.h"
#include "semantics/models.h"
#include "semantics/reach.h"

static void
depend_on_first(Dependences *deps, const Arguments *arguments, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; i < LESSER(count, arguments->count); i++) {
        depend(deps, arguments->nodes[i]);
    }
}

/* Remove an item and return it. What is left does not depend on what was taken. */
static void
take(Step *step, Dependences *deps, PyObject *container, PyObject *key, Node otherwise)
{
    DEPENDENCES(taken);
    depend(&taken, otherwise);
    item_read(step, &taken, container, key);
    item_delete(step, deps, container, key);
    *step->result = step->last = step_storing(step, dependences_join(&taken));
}

static bool
on_sequence(Step *step, Dependences *deps, Special special, const Arguments *arguments)
{
    PyObject *list = arguments->objects[0];
    Py_ssize_t count = arguments->count, length = Py_SIZE(list), index = special == SPECIAL_APPEND ? length : 0;
    if (special == SPECIAL_POP || special == SPECIAL_POP_LEFT) {
        PyObject *end = PyLong_FromLong(special == SPECIAL_POP ? -1 : 0); /* small, so it cannot fail */
        depend_on_first(deps, arguments, 2);
        take(step, deps, list, count > 1 ? arguments->objects[1] : end, 0);
        Py_DECREF(end);
        return true;
    }
    if (count != (special == SPECIAL_INSERT ? 3 : 2)) {
        return false;
    }
    if (special == SPECIAL_EXTEND) {
        depend_on_first(deps, arguments, 2);
        items_extend(step, deps, list, arguments->objects[1]);
        return true;
    }
    if (special == SPECIAL_INSERT) {
        if (!PyLong_CheckExact(arguments->objects[1])) {
            return false;
        }
        index = PyNumber_AsSsize_t(arguments->objects[1], NULL);
        index = index < 0 ? GREATER(index + length, 0) : LESSER(index, length);
    }
    depend_on_first(deps, arguments, count - 1);
    step_commit(step, deps);
    item_insert(step, list, index, arguments->nodes[count - 1]);
    return true;
}

static bool
has_known_keys(PyObject *dict)
{
    PyObject *name;
    for (Py_ssize_t position = 0; PyDict_CheckExact(dict) && PyDict_Next(dict, &position, &name, NULL);) {
        if (!key_of(name)) {
            return false;
        }
    }
    return PyDict_CheckExact(dict);
}

/* Store the keys of a dict, which may be NULL, and the keyword arguments, each apart from the others. */
static void
merge_into(Step *step, Dependences *deps, Shadow *to, PyObject *source, const Arguments *arguments)
{
    Shadow *from = source ? shadow_find(source) : NULL;
    DEPENDENCES(shape);
    depend_on_first(deps, arguments, arguments->positional);
    depend(&shape, step_commit(step, deps));
    shadow_read_shape(from, &shape);
    shadow_reshape(to, dependences_join(&shape));
    PyObject *name;
    for (Py_ssize_t position = 0; source && PyDict_Next(source, &position, &name, NULL);) {
        key_write(to, key_of(name), step_storing(step, key_read(from, key_of(name))));
    }
    /* That a key is absent rests on what may have added it to the source. */
    to->moved = node_join(to->moved, from ? node_join(from->base, from->moved) : 0);
    for (Py_ssize_t i = arguments->positional; i < arguments->count; i++) {
        Key key = key_of(arguments->names[i - arguments->positional]);
        Node stored = step_storing(step, arguments->nodes[i]);
        key ? (void)key_write(to, key, stored) : shadow_change(to, stored);
    }
}

static bool
merge(Step *step, Dependences *deps, const Arguments *arguments)
{
    PyObject *target = arguments->objects[0], *source = arguments->positional == 2 ? arguments->objects[1] : NULL;
    if (arguments->positional > 2 || (source && !has_known_keys(source)) || source == target) {
        return false;
    }
    merge_into(step, deps, shadow_of(target), source, arguments);
    return true;
}

/* `dict(source, **more)` or `source.copy()`, where the next probe is going to show the result. */
static bool
copy(Step *step, Dependences *deps, PyObject *callable, const Arguments *arguments)
{
    PyObject *source = arguments->positional ? arguments->objects[0] : NULL;
    bool is_subclass = PyType_Check(callable) && callable != (PyObject *)&PyDict_Type;
    if (!(step->flags & GATHERING) || is_subclass || arguments->positional > 1 || (source && !has_known_keys(source))) {
        return false;
    }
    merge_into(step, deps, step->copy = shadow_new(), source, arguments);
    return true;
}

static void
set_default(Step *step, Dependences *deps, const Arguments *arguments)
{
    PyObject *dict = arguments->objects[0], *key = arguments->objects[1];
    Key identity = key_of(key);
    Node slot = identity ? key_slot(shadow_find(dict), identity) : 0;
    depend_on_first(deps, arguments, 2);
    item_read(step, deps, dict, key);
    if (slot) {
        step_commit(step, deps);
    }
    else {
        item_store(step, deps, dict, key, Py_None, arguments->count > 2 ? arguments->nodes[2] : 0);
        *step->result = step->last;
    }
}

static bool
on_key(Step *step, Dependences *deps, Special special, const Arguments *arguments)
{
    PyObject *container = arguments->objects[0], *key = arguments->objects[1];
    Py_ssize_t count = arguments->count;
    if (special == SPECIAL_SET_DEFAULT) {
        set_default(step, deps, arguments);
        return true;
    }
    depend_on_first(deps, arguments, 2);
    Node third = count > 2 ? arguments->nodes[2] : 0;
    switch (special) {
        case SPECIAL_GET:
            depend(deps, third && !key_slot(shadow_find(container), key_of(key)) ? third : 0);
            item_read(step, deps, container, key);
            step_commit(step, deps);
            break;
        case SPECIAL_LOAD:
            item_load(step, deps, container, key);
            break;
        case SPECIAL_CONTAINS:
            item_contains(step, deps, container, key);
            step_commit(step, deps);
            break;
        case SPECIAL_SET:
        case SPECIAL_ADD:
            item_store(step, deps, container, key, count > 2 ? arguments->objects[2] : Py_None, third);
            break;
        case SPECIAL_TAKE:
            take(step, deps, container, key, third);
            break;
        default:
            item_delete(step, deps, container, key);
    }
    return true;
}

static bool
on_attribute(Step *step, Dependences *deps, Special special, const Arguments *arguments)
{
    PyObject *object = arguments->objects[0], *name = arguments->objects[1];
    bool stores = special == SPECIAL_SET_ATTRIBUTE || special == SPECIAL_SET_ATTRIBUTE_RAW;
    if (!PyUnicode_CheckExact(name) || (stores && arguments->count != 3)) {
        return false;
    }
    depend_on_first(deps, arguments, 3);
    if (special == SPECIAL_GET_ATTRIBUTE) {
        attribute_load(step, deps, object, name, key_of(name));
    }
    else {
        PyObject *value = stores ? arguments->objects[2] : NULL;
        attribute_store(step, deps, object, name, value,
                        special != SPECIAL_SET_ATTRIBUTE && special != SPECIAL_DELETE_ATTRIBUTE);
    }
    return true;
}

/* A cached result comes from the call that first had these arguments. */
static bool
memo(Step *step, Dependences *deps, PyObject *cache, const Arguments *arguments)
{
    Key key = 1;
    await_calls_within(cache);
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        Key part = key_of(arguments->objects[i]);
        if (!part) {
            return false;
        }
        key = key_mix(
            key, i < arguments->positional ? part : key_mix(part, key_of(arguments->names[i - arguments->positional])));
    }
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        depend(deps, arguments->nodes[i]);
        reach(step, deps, arguments->objects[i], VALUE);
    }
    depend(deps, key_read(shadow_find(cache), key));
    shadow_reshape(shadow_of(cache), step_commit(step, deps)); /* for its statistics */
    step_remember(step, shadow_of(cache), key);
    return true;
}

/* Comparing items with a scalar does not look inside them. */
static bool
search(Step *step, Dependences *deps, const Arguments *arguments)
{
    if (!is_scalar(arguments->objects[1])) {
        return false;
    }
    depend_on_first(deps, arguments, arguments->count);
    reach(step, deps, arguments->objects[0], ITEMS);
    step_commit(step, deps);
    step->reads = VALUE;
    return true;
}

/* Only a field such as `{0.name}` gets past an argument's own `__format__`. */
static bool
format(Step *step, Dependences *deps, const Arguments *arguments)
{
    PyObject *text = arguments->objects[0];
    bool in_name = false;
    for (Py_ssize_t i = 0; i < PyUnicode_GET_LENGTH(text); i++) {
        Py_UCS4 character = PyUnicode_READ_CHAR(text, i);
        if (in_name && (character == '.' || character == '[')) {
            return false;
        }
        in_name = character == '{' || (in_name && character != '}' && character != ':');
    }
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        depend(deps, arguments->nodes[i]);
        reach(step, deps, arguments->objects[i], VALUE);
    }
    step_commit(step, deps);
    return true;
}

/* The order changes, and each key keeps its value. */
static bool
reorder(Step *step, Dependences *deps, const Arguments *arguments)
{
    depend_on_first(deps, arguments, arguments->count);
    reach(step, deps, arguments->objects[1], VALUE);
    shadow_reshape(shadow_of(arguments->objects[0]), step_commit(step, deps));
    return true;
}

bool
call_special(Step *step, Dependences *deps, Special special, PyObject *callable, Arguments *arguments)
{
    Py_ssize_t count = arguments->positional;
    bool plain = count == arguments->count;
    if (special == SPECIAL_MEMO) {
        return memo(step, deps, callable, arguments);
    }
    if (special == SPECIAL_COPY) {
        return copy(step, deps, callable, arguments);
    }
    if (special == SPECIAL_TYPE && count == 1) {
        depend_on_first(deps, arguments, 1);
        step_commit(step, deps);
        return true;
    }
    if (special == SPECIAL_PARTIAL) {
        return call_partial(step, deps, callable, arguments);
    }
    if (special == SPECIAL_DEREFERENCE && PyWeakref_CheckRef(callable) && weak_target(callable) != Py_None) {
        step_commit(step, deps);
        return true;
    }
    if (special == SPECIAL_WATCH_DEATHS) {
        step->rewatches = step->unfinished = true;
    }
    Kind kind = count ? kind_of(arguments->objects[0]) : KIND_ATOM;
    bool keyed = is_keyed(kind);
    switch (special) {
        case SPECIAL_GET:
        case SPECIAL_LOAD:
        case SPECIAL_SET:
        case SPECIAL_DELETE:
        case SPECIAL_TAKE:
        case SPECIAL_SET_DEFAULT:
        case SPECIAL_ADD:
        case SPECIAL_CONTAINS:
            return plain && count > 1 && (keyed || kind == KIND_LIST) && on_key(step, deps, special, arguments);
        case SPECIAL_REORDER:
            return keyed && count > 1 && reorder(step, deps, arguments);
        case SPECIAL_SEARCH:
            return plain && count > 1 && (kind == KIND_LIST || kind == KIND_TUPLE) && search(step, deps, arguments);
        case SPECIAL_SIFT:
        case SPECIAL_HEAP:
            return plain && count && count < 3 && sift(step, deps, arguments, special == SPECIAL_HEAP);
        case SPECIAL_FORMAT:
            return count && PyUnicode_Check(arguments->objects[0]) && format(step, deps, arguments);
        case SPECIAL_MERGE:
            return keyed && merge(step, deps, arguments);
        case SPECIAL_CLEAR:
            if (keyed || kind == KIND_LIST) {
                depend_on_first(deps, arguments, 1);
                shadow_reset(shadow_of(arguments->objects[0]), step_commit(step, deps));
            }
            return keyed || kind == KIND_LIST;
        case SPECIAL_APPEND:
        case SPECIAL_APPEND_LEFT:
        case SPECIAL_INSERT:
        case SPECIAL_POP:
        case SPECIAL_POP_LEFT:
        case SPECIAL_EXTEND:
            return plain && kind == KIND_LIST && on_sequence(step, deps, special, arguments);
        case SPECIAL_SLICE:
            if (count == 3) {
                depend_on_first(deps, arguments, 3);
                if (!item_delegated(step, deps, arguments->objects[0], names->getitem_)) {
                    PyObject *bounds[] = {arguments->objects[1], arguments->objects[2], Py_None};
                    items_slice(step, deps, arguments->objects[0], bounds);
                }
                step_commit(step, deps);
            }
            return count == 3;
        case SPECIAL_GET_ATTRIBUTE:
        case SPECIAL_SET_ATTRIBUTE:
        case SPECIAL_SET_ATTRIBUTE_RAW:
        case SPECIAL_DELETE_ATTRIBUTE:
        case SPECIAL_DELETE_ATTRIBUTE_RAW:
            return plain && count > 1 && on_attribute(step, deps, special, arguments);
        case SPECIAL_ATTRIBUTES:
            if (count == 1) {
                depend_on_first(deps, arguments, 1);
                attribute_load(step, deps, arguments->objects[0], names->dict_, key_of(names->dict_));
            }
            return count == 1;
        default:
            return false;
    }
}
