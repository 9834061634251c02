/* The commonest case of each of the commonest steps: a plain attribute, a list's item, numbers, a simple call.
 *
 * Each makes the node that steps.c would, with no list of dependences and no question to Python. One that returns
 * false has changed nothing.
 */
#pragma once

#include "runtime/operations.h"
#include "semantics/classes.h"

HOT Node
commit(Frame *frame, const StepOp *op)
{
    const Node *registers = frame->registers;
    return step_commit_on(&frame->step, registers[op->on[0]], registers[op->on[1]], registers[op->on[2]],
                          registers[op->on[3]]);
}

/* Whether two of its inputs are free for what it reads of the heap. */
HOT bool
has_room(const StepOp *op)
{
    return op->on[2] == NOTHING;
}

HOT Node
commit_reading(Frame *frame, const StepOp *op, Node one, Node other)
{
    return step_commit_on(&frame->step, frame->registers[op->on[0]], frame->registers[op->on[1]], one, other);
}

HOT bool
quick_load_attribute(Frame *frame, const LoadAttributeOp *op)
{
    PyObject *owner = operand(frame, op->owner);
    Key key = frame->keys[op->name];
    const CachedAttribute *known = class_cached(Py_TYPE(owner), key);
    if (!known || known->loads == THE_LONG_WAY || !has_room(&op->step)) {
        return false;
    }
    Shadow *shadow = known->loads == FROM_INSTANCE ? shadow_find(owner) : NULL;
    Node slot = key_slot(shadow, key);
    commit_reading(frame, &op->step, slot ? slot : known->attribute.node, slot ? 0 : key_read(shadow, key));
    return true;
}

HOT bool
quick_store_attribute(Frame *frame, const StoreAttributeOp *op)
{
    PyObject *owner = operand(frame, op->owner);
    Key key = frame->keys[op->name];
    const CachedAttribute *known = class_cached(Py_TYPE(owner), key);
    if (!known || !known->stores_plainly) {
        return false;
    }
    name_write(shadow_of(owner), key, commit(frame, &op->step));
    return true;
}

HOT bool
is_plain_sequence(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

/* The place that a key names by counting from the start, or -1. */
HOT Py_ssize_t
plain_index(PyObject *sequence, PyObject *key)
{
    Py_ssize_t index = is_plain_sequence(sequence) && PyLong_CheckExact(key) ? small_integer_or(key, -1) : -1;
    return index >= 0 && index < Py_SIZE(sequence) ? index : -1;
}

HOT bool
quick_load_item(Frame *frame, const LoadItemOp *op)
{
    PyObject *container = operand(frame, op->container);
    Py_ssize_t index = plain_index(container, operand(frame, op->key));
    if (index < 0 || !has_room(&op->step)) {
        return false;
    }
    Shadow *shadow = sequence_find(container);
    commit_reading(frame, &op->step, shadow ? shadow->moved : 0, shadow ? index_read(shadow, index) : 0);
    return true;
}

HOT bool
quick_store_item(Frame *frame, const StoreItemOp *op)
{
    PyObject *container = operand(frame, op->container);
    Py_ssize_t index = plain_index(container, operand(frame, op->key));
    Shadow *shadow = index >= 0 && PyList_CheckExact(container) ? sequence_find(container) : NULL;
    if (!shadow || shadow->keyed || !has_room(&op->step)) {
        return false;
    }
    index_write(shadow, index, commit_reading(frame, &op->step, shadow->moved, frame->registers[op->value]));
    return true;
}

HOT bool
quick_operate(Frame *frame, const OperateOp *op)
{
    if (!is_scalar(operand(frame, op->left)) || !is_scalar(operand(frame, op->right))) {
        return false;
    }
    EACH_WORD(word, list_at(AFTER(op))) {
        if (!operand(frame, *word) || !is_scalar(operand(frame, *word))) {
            return false;
        }
    }
    commit(frame, &op->step);
    return true;
}

HOT bool
quick_test(Frame *frame, const TestOp *op)
{
    return is_scalar(operand(frame, op->object)) && (commit(frame, &op->step), true);
}

HOT bool
quick_next(Frame *frame, const NextOp *op)
{
    Cursor *cursor = &frame->cursors[op->cursor];
    PyObject *sequence = cursor->sequence;
    Shadow *shadow = sequence && sequence != Py_None ? sequence_find(sequence) : NULL;
    if (!sequence || (shadow && shadow->named) || !has_room(&op->step)) {
        return false;
    }
    Py_ssize_t index = cursor->index++;
    frame->registers[op->item] = shadow && index < Py_SIZE(sequence) ? index_read(shadow, index) : 0;
    commit_reading(frame, &op->step, shadow ? shadow->base : 0, shadow ? shadow->shape : 0);
    return true;
}

/* A traced function is given just its parameters, by position. */
HOT bool
quick_call(Frame *frame, const CallOp *op)
{
    PyObject *receiver, *callee = callee_of(frame, op, &receiver);
    const Signature *signature = PyFunction_Check(callee) ? signature_of_code(PyFunction_GET_CODE(callee)) : NULL;
    List arguments = list_at(AFTER(op));
    Binding *binding = &frame->step.binding;
    uint32_t count = arguments.count + (receiver != NULL);
    if (!signature || count != signature->positional || count != signature->parameters || count > binding->capacity ||
        frame->step.flags & (CATCHING | GATHERING) || PyTuple_GET_SIZE(object_at(frame, op->keywords))) {
        return false;
    }
    Node call = binding->entry = commit(frame, &op->step), *parameter = binding->parameters;
    if (receiver) {
        *parameter++ = call;
    }
    EACH_WORD(argument, arguments) {
        *parameter++ = frame->registers[*argument] ? frame->registers[*argument] : call;
    }
    binding->callee = signature;
    frame->step.unfinished = true;
    return true;
}

HOT bool
quick_return(Frame *frame, const ReturnOp *op)
{
    commit(frame, &op->step);
    frame_return(frame, operand(frame, op->object), frame->registers[op->guards]);
    return true;
}
