/* A traced special method links itself, so its operand is not read here. */
#include "semantics/operators.h"
#include "semantics/attributes.h"
#include "semantics/classes.h"
#include "semantics/items.h"
#include "semantics/reach.h"

static bool
has_traced(Dependences *deps, PyObject *object, PyObject *method)
{
    if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE)) {
        return false;
    }
    ClassAttribute found = class_attribute(Py_TYPE(object), method);
    depend(deps, found.traced ? found.node : 0);
    return found.traced;
}

static bool
is_sequence(Kind kind)
{
    return kind == KIND_LIST || kind == KIND_TUPLE || kind == KIND_ATOM;
}

static bool
is_set_like(Kind kind)
{
    return kind == KIND_SET || kind == KIND_KEYS;
}

static bool
is_empty(PyObject *object)
{
    return PyDict_CheckExact(object) ? !PyDict_GET_SIZE(object) : is_plain_sequence(object) && !Py_SIZE(object);
}

static bool
is_built_in(PyObject *object)
{
    return is_scalar(object) || has_plain_shape(object);
}

/* Return whether it only extends a list, which is then still to be done. */
static bool
read_operands(Step *step, Dependences *deps, PyObject *left, PyObject *right, PyObject *operator)
{
    uint32_t flags = (uint32_t)small_integer_or(PyTuple_GET_ITEM(operator, 0), 0);
    PyObject **methods = PySequence_Fast_ITEMS(operator) + 1;
    Kind left_kind = kind_of(left), right_kind = kind_of(right);
    Effect effect = flags & SHALLOW && is_sequence(left_kind) && is_sequence(right_kind) ? ITEMS : VALUE;
    if (flags & COMPARES && is_built_in(left) && is_built_in(right)) {
        effect = Py_TYPE(left) != Py_TYPE(right) ? 0 : is_empty(left) || is_empty(right) ? SHAPE : VALUE;
    }
    if (is_set_like(left_kind) && is_set_like(right_kind)) { /* each member was read as it was added */
        effect = ITEMS;
    }
    step->reads = VALUE;
    PyObject *in_place = flags & IN_PLACE ? methods[2] : NULL;
    bool changes = in_place && left_kind != KIND_ATOM && class_attribute(Py_TYPE(left), in_place).value;
    if (has_traced(deps, left, changes ? in_place : methods[0])) {
        has_traced(deps, right, methods[1]);
    }
    else if (changes && left_kind == KIND_LIST && right_kind != KIND_ATOM) {
        step->reads = 0;
        return true;
    }
    else {
        reach(step, deps, left, changes ? ITEMS | CHANGE : effect);
        if (!has_traced(deps, right, methods[1]) || left_kind != KIND_ATOM) {
            reach(step, deps, right, effect | (PyUnicode_Check(left) && !(flags & COMPARES) ? LOOKS_UP : 0));
        }
    }
    return false;
}

void
operate(Step *step, Dependences *deps, PyObject *left, PyObject *right, PyObject *operator)
{
    read_operands(step, deps, left, right, operator) ? items_extend(step, deps, left, right)
                                                     : (void)step_commit(step, deps);
}

/* The operators before it may run code, which could change its operands and will have made one of them. */
void
operate_later(Step *step, Dependences *deps, PyObject *left, PyObject *right, PyObject *operator)
{
    read_operands(step, deps, left, right, operator);
    PyObject *operands[] = {left, right};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        if (!is_scalar(operands[i]) && !is_opaque(kind_of(operands[i]))) {
            step_touch(step, shadow_of(operands[i]), AGAIN);
        }
    }
    step->feeds_back = true;
}

void
test_truth(Step *step, Dependences *deps, PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    if (class_attribute(type, names->bool_).value) {
        reach(step, deps, object, has_traced(deps, object, names->bool_) ? 0 : SHAPE);
    }
    else if (class_attribute(type, names->len_).value) {
        reach(step, deps, object, has_traced(deps, object, names->len_) ? 0 : SHAPE);
    }
}

/* Each pair that `enumerate` gives depends on just what its item does. */
static Cursor
cursor_within(PyObject *enumeration)
{
    PyObject *parts[2];
    last_two_references(enumeration, parts);
    const SequenceIterator *inner = parts[0] ? as_sequence_iterator(parts[0]) : NULL;
    bool is_fresh = inner && Py_REFCNT(parts[0]) == 1 && !shadow_find(parts[0]) && !shadow_find(enumeration);
    return is_fresh && inner->sequence && is_plain_sequence(inner->sequence) ? (Cursor){inner->sequence, inner->index}
                                                                             : (Cursor){NULL, 0};
}

Cursor
cursor_over(PyObject *iterable, bool is_private)
{
    PyTypeObject *type = Py_TYPE(iterable);
    if (is_plain_sequence(iterable)) {
        return (Cursor){iterable, 0};
    }
    if (type == &PyRange_Type || type == &PyUnicode_Type || type == &PyBytes_Type) {
        return (Cursor){Py_None, 0};
    }
    if (type == &PyDict_Type || PyAnySet_CheckExact(iterable)) {
        return (Cursor){iterable, type == &PyDict_Type ? READS_KEYS : READS_CONTENTS};
    }
    if (type == &PyDictKeys_Type || type == &PyDictValues_Type || type == &PyDictItems_Type) {
        PyObject *parts[2];
        last_two_references(iterable, parts);
        Cursor cursor = {parts[1], type == &PyDictKeys_Type ? READS_KEYS : READS_CONTENTS};
        return PyDict_CheckExact(cursor.container) ? cursor : (Cursor){NULL, 0};
    }
    return type == &PyEnum_Type && is_private ? cursor_within(iterable) : (Cursor){NULL, 0};
}

/* For a loop that has no cursor. */
void
iterate(Step *step, Dependences *deps, PyObject *iterable)
{
    Kind kind = kind_of(iterable);
    if (!has_traced(deps, iterable, names->iter_) && !PyIter_Check(iterable)) {
        /* A library's iterator may be over a copy. */
        reach(step, deps, iterable, is_whole(kind) || kind == KIND_ALIAS || kind == KIND_CLASS ? ITEMS : 0);
    }
}

/* The same. */
void
iterate_next(Step *step, Dependences *deps, PyObject *iterator)
{
    if (!has_traced(deps, iterator, names->next_)) {
        reach(step, deps, iterator, ITEMS);
    }
}

/* `star` is the place of a starred target, or `count`. */
void
unpack(Step *step, Dependences *deps, PyObject *iterable, const uint32_t *targets, uint32_t count, uint32_t star)
{
    bool indexed = is_plain_sequence(iterable);
    Shadow *shadow = indexed ? sequence_find(iterable) : NULL;
    Py_ssize_t extra = shadow && star < count ? Py_SIZE(iterable) - count : 0;
    if (!indexed && !has_traced(deps, iterable, names->iter_)) {
        reach(step, deps, iterable, ITEMS);
    }
    shadow_read_shape(shadow, deps);
    step_commit(step, deps);
    for (uint32_t i = 0; i < count; i++) {
        Node item = 0;
        if (shadow && i == star) {
            DEPENDENCES(rest);
            for (Py_ssize_t index = i; index <= i + extra; index++) {
                depend(&rest, index_read(shadow, index));
            }
            item = dependences_join(&rest);
        }
        else if (shadow) {
            item = index_read(shadow, i > star ? i + extra : i);
        }
        step->registers[targets[i]] = item;
    }
}

void
match_keys(Step *step, Dependences *deps, PyObject *subject, PyObject *keys)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(keys); i++) {
        item_read(step, deps, subject, PyTuple_GET_ITEM(keys, i));
    }
}

static void
read_attributes(Step *step, Dependences *deps, PyObject *subject, PyObject *named, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; PyTuple_Check(named) && i < LESSER(count, PyTuple_GET_SIZE(named)); i++) {
        PyObject *name = PyTuple_GET_ITEM(named, i);
        if (PyUnicode_CheckExact(name)) {
            attribute_read(step, deps, subject, name, key_of(name));
        }
    }
}

void
match_class(Step *step, Dependences *deps, PyObject *subject, PyObject *type, PyObject *named, uint32_t positional)
{
    /* Another metaclass may accept what is not a subclass. */
    if (!PyType_Check(type) || (PyType_CheckExact(type) && !PyObject_TypeCheck(subject, (PyTypeObject *)type))) {
        return;
    }
    ClassAttribute order = positional ? class_attribute((PyTypeObject *)type, names->match_args_) : (ClassAttribute){0};
    if (order.value) {
        depend(deps, order.node);
        Py_INCREF(order.value);
        read_attributes(step, deps, subject, order.value, positional);
        Py_DECREF(order.value);
    }
    read_attributes(step, deps, subject, named, PY_SSIZE_T_MAX);
}
