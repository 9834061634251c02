/* The commonest cases of the commonest steps: a plain attribute, an item of a list or dict, numbers, a simple call.
 *
 * Loops that have a cursor are followed only here. Each other case leads to the same slices as steps.c, with no list of
 * dependences and no question to Python. Every function here ends in a jump to the next, so that a probe pays only for
 * the registers that its own case needs.
 */
#include "runtime/operations.h"
#include "semantics/classes.h"
#include "semantics/items.h"
#include "semantics/libraries.h"
#include "semantics/models.h"

static OUT_OF_LINE PyObject *
begin_in_full(Frame *frame, const StepOp *op)
{
    COUNT(frames->in_full[(uint8_t)op->word]);
    open_step(frame, op);
    run_step(frame, op);
    return end_probe();
}

static OUT_OF_LINE PyObject *
commit_now(Frame *frame, const StepOp *op, Node one, Node other)
{
    commit(frame, op, one, other);
    return end_probe();
}

HOT bool
is_deferred(const StepOp *op)
{
    return op->word >> FLAG_SHIFT & DEFERRED;
}

HOT PyObject *
defer(Frame *frame, const StepOp *op, Node result)
{
    frame->registers[op->result] = result;
    frame->deferred = op;
    return end_probe();
}

/* The step reads these of the heap, and does nothing else. */
HOT PyObject *
having_read(Frame *frame, const StepOp *op, Node one, Node other)
{
    return is_deferred(op) && !(one && other) ? defer(frame, op, one | other) : commit_now(frame, op, one, other);
}

/* It reads nothing. If it is deferred, its result stands in for its first input. */
HOT PyObject *
passing_on(Frame *frame, const StepOp *op)
{
    return is_deferred(op) ? defer(frame, op, frame->registers[op->on[0]]) : commit_now(frame, op, 0, 0);
}

static OUT_OF_LINE PyObject *
having_found_no_slot(Frame *frame, const StepOp *op, const Shadow *shadow, Key key, Node inherited)
{
    return having_read(frame, op, inherited, key_read(shadow, key));
}

HOT PyObject *
having_read_key(Frame *frame, const StepOp *op, const Shadow *shadow, Key key, Node inherited)
{
    const Entry *entry = shadow && shadow->keyed ? key_entry(shadow, key) : NULL;
    if (entry && entry->node) {
        return having_read(frame, op, entry->node, 0);
    }
    return shadow && (shadow->base || shadow->moved || (entry && entry->key))
               ? having_found_no_slot(frame, op, shadow, key, inherited)
               : having_read(frame, op, inherited, 0);
}

static OUT_OF_LINE PyObject *
load_from_namespace(Frame *frame, const StepOp *step, PyObject *owner, const CachedAttribute *known)
{
    if (known->loads == FROM_MODULE) {
        return having_read_key(frame, step, shadow_find(PyModule_GetDict(owner)), known->key, known->attribute.node);
    }
    const CachedAttribute *own = known->loads == FROM_CLASS ? class_cached((PyTypeObject *)owner, known->key) : NULL;
    return own && own->attribute.value ? having_read(frame, step, own->attribute.node, known->attribute.node)
                                       : begin_in_full(frame, step);
}

static PyObject *
begin_load_attribute(Frame *frame, const StepOp *step)
{
    const LoadAttributeOp *op = (const void *)step;
    PyObject *owner = operand(frame, op->owner);
    Key key = frame->keys[op->name];
    const CachedAttribute *known = class_cached(Py_TYPE(owner), key);
    return !known ? begin_in_full(frame, step)
           : known->loads == FROM_INSTANCE
               ? having_read_key(frame, step, shadow_find(owner), key, known->attribute.node)
           : known->loads == FROM_TYPE ? having_read(frame, step, known->attribute.node, 0)
                                       : load_from_namespace(frame, step, owner, known);
}

static PyObject *
begin_store_attribute(Frame *frame, const StepOp *step)
{
    const StoreAttributeOp *op = (const void *)step;
    PyObject *owner = operand(frame, op->owner);
    Key key = frame->keys[op->name];
    const CachedAttribute *known = class_cached(Py_TYPE(owner), key);
    if (!known || !known->stores_plainly) {
        return begin_in_full(frame, step);
    }
    name_write(shadow_of(owner), key, commit(frame, step, 0, 0));
    return end_probe();
}

static PyObject *
begin_load_cell(Frame *frame, const StepOp *step)
{
    Shadow *shadow = shadow_find(operand(frame, ((const LoadCellOp *)step)->cell));
    return shadow && shadow->summary ? having_read(frame, step, shadow->summary, 0) : begin_in_full(frame, step);
}

/* Whether a list or tuple has no shadow, or one that is known to fit it. */
HOT bool
fits(const Shadow *shadow, PyObject *sequence)
{
    return !shadow || (shadow->length == Py_SIZE(sequence) && !shadow->named);
}

/* The place that a key names by counting from the start, or -1. */
HOT Py_ssize_t
plain_index(PyObject *sequence, PyObject *key)
{
    Py_ssize_t index = is_plain_sequence(sequence) && PyLong_CheckExact(key) ? small_integer_or(key, -1) : -1;
    return index >= 0 && index < Py_SIZE(sequence) ? index : -1;
}

HOT Key
plain_key(PyObject *dict, PyObject *key)
{
    return PyDict_CheckExact(dict) && is_scalar(key) ? key_of(key) : 0;
}

static OUT_OF_LINE PyObject *
load_entry(Frame *frame, const StepOp *step, PyObject *dict, PyObject *key)
{
    Key identity = plain_key(dict, key);
    return identity ? having_read_key(frame, step, shadow_find(dict), identity, 0) : begin_in_full(frame, step);
}

static PyObject *
begin_load_item(Frame *frame, const StepOp *step)
{
    const LoadItemOp *op = (const void *)step;
    PyObject *container = operand(frame, op->container), *key = operand(frame, op->key);
    Py_ssize_t index = plain_index(container, key);
    if (index < 0) {
        return load_entry(frame, step, container, key);
    }
    Shadow *shadow = shadow_find(container);
    return !shadow                   ? having_read(frame, step, 0, 0)
           : fits(shadow, container) ? having_read(frame, step, shadow->moved, index_read(shadow, index))
                                     : begin_in_full(frame, step);
}

static OUT_OF_LINE PyObject *
store_entry(Frame *frame, const StoreItemOp *op, PyObject *dict)
{
    Key identity = plain_key(dict, operand(frame, op->key));
    if (!identity) {
        return begin_in_full(frame, &op->step);
    }
    commit(frame, &op->step, 0, 0);
    entry_store(&frame->step, dict, identity, frame->registers[op->value]);
    return end_probe();
}

static PyObject *
begin_store_item(Frame *frame, const StepOp *step)
{
    const StoreItemOp *op = (const void *)step;
    PyObject *container = operand(frame, op->container);
    Py_ssize_t index = plain_index(container, operand(frame, op->key));
    Shadow *shadow = index >= 0 && PyList_CheckExact(container) ? shadow_find(container) : NULL;
    if (!shadow || shadow->keyed || !fits(shadow, container)) {
        return store_entry(frame, op, container);
    }
    index_write(shadow, index, commit(frame, step, shadow->moved, frame->registers[op->value]));
    return end_probe();
}

static PyObject *
begin_contains(Frame *frame, const StepOp *step)
{
    const ContainsOp *op = (const void *)step;
    PyObject *container = operand(frame, op->container), *item = operand(frame, op->item);
    Shadow *shadow = shadow_find(container);
    if (is_scalar(item) && is_plain_sequence(container)) {
        commit(frame, step, shadow_contents(shadow), 0);
        frame->step.reads = VALUE; /* its items may compare themselves */
        frame->step.feeds_back = true;
        return end_probe();
    }
    Key key = is_scalar(item) && (PyDict_CheckExact(container) || PyAnySet_CheckExact(container)) ? key_of(item) : 0;
    return !key                    ? begin_in_full(frame, step)
           : key_slot(shadow, key) ? having_read(frame, step, key_entry(shadow, key)->place, shadow->base)
                                   : having_read_key(frame, step, shadow, key, 0);
}

static PyObject *
begin_operate(Frame *frame, const StepOp *step)
{
    const OperateOp *op = (const void *)step;
    if (!is_scalar(operand(frame, op->left)) || !is_scalar(operand(frame, op->right))) {
        return begin_in_full(frame, step);
    }
    EACH_WORD(word, list_at(AFTER(op))) {
        if (!operand(frame, *word) || !is_scalar(operand(frame, *word))) {
            return begin_in_full(frame, step);
        }
    }
    return passing_on(frame, step);
}

HOT bool
is_always_true(PyTypeObject *type)
{
    return !(type->tp_as_number && type->tp_as_number->nb_bool) &&
           !(type->tp_as_mapping && type->tp_as_mapping->mp_length) &&
           !(type->tp_as_sequence && type->tp_as_sequence->sq_length);
}

static OUT_OF_LINE PyObject *
test_container(Frame *frame, const StepOp *step, PyObject *object)
{
    return has_plain_shape(object) ? commit_now(frame, step, shadow_shape(shadow_find(object)), 0)
                                   : begin_in_full(frame, step);
}

static PyObject *
begin_test(Frame *frame, const StepOp *step)
{
    PyObject *object = operand(frame, ((const TestOp *)step)->object);
    return is_scalar(object) || is_always_true(Py_TYPE(object)) ? passing_on(frame, step)
                                                                : test_container(frame, step, object);
}

static PyObject *
begin_iterate(Frame *frame, const StepOp *step)
{
    const IterateOp *op = (const void *)step;
    Cursor cursor = cursor_over(operand(frame, op->iterable), activation_owns(&frame->activation, op->iterable - 1));
    frame->cursors[op->cursor] = cursor;
    return cursor.container ? passing_on(frame, step) : begin_in_full(frame, step);
}

/* A traced generator's frame accounts for what it yields. Its shadow only says who has used it before, and a
 * coroutine has none unless a library has been given it. */
static OUT_OF_LINE PyObject *
resume_generator(Frame *frame, const StepOp *step, PyObject *generator)
{
    bool is_awaited = PyCoro_CheckExact(generator) && !shadow_find(generator);
    if (!(is_awaited || PyGen_CheckExact(generator)) || !signature_of_code(generator_code(generator))) {
        return begin_in_full(frame, step);
    }
    if (is_awaited) {
        return commit_now(frame, step, 0, 0);
    }
    Shadow *used = shadow_of(generator);
    shadow_reshape(used, commit(frame, step, used->shape, 0));
    return end_probe();
}

/* An iterator that was made elsewhere, as a comprehension's may be, still knows how far it has got. */
static OUT_OF_LINE PyObject *
advance(Frame *frame, const NextOp *op, PyObject *iterator)
{
    const SequenceIterator *place = as_sequence_iterator(iterator);
    if (!place && !Py_IS_TYPE(iterator, &PyRangeIter_Type)) {
        return resume_generator(frame, &op->step, iterator);
    }
    Shadow *own = shadow_of(iterator), *shadow = place && place->sequence ? sequence_find(place->sequence) : NULL;
    if (shadow && (size_t)place->index < (size_t)Py_SIZE(place->sequence)) {
        frame->registers[op->item] = index_read(shadow, place->index);
    }
    shadow_reset(own, commit(frame, &op->step, shadow_contents(own), shadow_shape(shadow)));
    return end_probe();
}

static OUT_OF_LINE PyObject *
next_of_keyed(Frame *frame, const StepOp *step, const Cursor *cursor)
{
    Shadow *shadow = shadow_find(cursor->container);
    return having_read(frame, step, cursor->index == READS_KEYS ? shadow_shape(shadow) : shadow_contents(shadow), 0);
}

/* The step decides whether there is another item. The item depends on its own slot besides. */
static PyObject *
begin_next(Frame *frame, const StepOp *step)
{
    const NextOp *op = (const void *)step;
    Cursor *cursor = &frame->cursors[op->cursor];
    PyObject *sequence = cursor->container;
    frame->registers[op->item] = 0;
    if (!sequence) {
        return advance(frame, op, operand(frame, op->iterator));
    }
    if (cursor->index < 0) {
        return next_of_keyed(frame, step, cursor);
    }
    Shadow *shadow = sequence != Py_None ? sequence_find(sequence) : NULL;
    Py_ssize_t index = cursor->index++;
    if (!shadow) {
        return having_read(frame, step, 0, 0);
    }
    frame->registers[op->item] = index < Py_SIZE(sequence) ? index_read(shadow, index) : 0;
    return having_read(frame, step, shadow->named ? shadow_contents(shadow) : shadow->base, shadow->shape);
}

static PyObject *
begin_unpack(Frame *frame, const StepOp *step)
{
    const UnpackOp *op = (const void *)step;
    PyObject *sequence = operand(frame, op->iterable);
    List items = list_at(AFTER(op));
    Shadow *shadow = shadow_find(sequence);
    if (!is_plain_sequence(sequence) || op->star < items.count || !fits(shadow, sequence)) {
        return begin_in_full(frame, step);
    }
    for (uint32_t i = 0; i < items.count; i++) {
        frame->registers[items.at[i]] = shadow ? index_read(shadow, i) : 0;
    }
    return having_read(frame, step, shadow ? shadow->base : 0, shadow ? shadow->shape : 0);
}

/* Add to `read` all that an effect comes to, if that is at most the shape of a container or a class. */
HOT bool
reads_little(Effect effect, PyObject *object, Node *read)
{
    if (is_scalar(object)) {
        return true;
    }
    if (effect == SHAPE && has_plain_shape(object)) {
        *read = node_join(*read, shadow_shape(shadow_find(object)));
        return true;
    }
    if (effect && (effect != SHAPE || !PyType_CheckExact(object))) {
        return false;
    }
    await_calls_of(object);
    *read = node_join(*read, effect && shadow_find(object) ? shadow_find(object)->shape : 0);
    return true;
}

/* One or two arguments go to a function that only computes, to `type`, to a list's `append` or to a dict's `get`. */
static OUT_OF_LINE PyObject *
apply_model(Frame *frame, const StepOp *step, const Model *model, PyObject *receiver, List nodes)
{
    List objects = list_at(list_end(nodes));
    if (!model || nodes.count - 1 > 1) {
        return begin_in_full(frame, step);
    }
    PyObject *argument = operand(frame, objects.at[0]), *first = receiver ? receiver : argument;
    Node one = frame->registers[nodes.at[0]], other = nodes.count > 1 ? frame->registers[nodes.at[1]] : 0, read = 0;
    if (model->is_pure) {
        const Effect *effects = model->positional + !!receiver;
        bool is_little = (!receiver || is_scalar(receiver)) && reads_little(effects[0], argument, &read) &&
                         (nodes.count == 1 || reads_little(effects[1], operand(frame, objects.at[1]), &read));
        return is_little ? commit_now(frame, step, one, node_join(other, read)) : begin_in_full(frame, step);
    }
    if (model->special == SPECIAL_APPEND && PyList_CheckExact(first) && nodes.count + !!receiver == 2) {
        commit(frame, step, receiver ? 0 : one, 0);
        item_insert(&frame->step, first, Py_SIZE(first), receiver ? one : other);
        return end_probe();
    }
    if (model->special == SPECIAL_TYPE && !receiver && nodes.count == 1) {
        return commit_now(frame, step, one, 0);
    }
    Key key = model->special == SPECIAL_GET && receiver ? plain_key(receiver, argument) : 0;
    Shadow *shadow = key ? shadow_find(receiver) : NULL;
    return key ? commit_now(frame, step, one, node_join(key_slot(shadow, key) ? 0 : other, key_read(shadow, key)))
               : begin_in_full(frame, step);
}

/* A traced function is given just its parameters, by position. */
static OUT_OF_LINE PyObject *
call_function(Frame *frame, const CallOp *op, PyObject *function, bool has_receiver)
{
    const Signature *signature = signature_of_code(PyFunction_GET_CODE(function));
    List arguments = list_at(AFTER(op));
    Binding *binding = &frame->step.binding;
    uint32_t count = arguments.count + has_receiver;
    if (!signature || count != signature->positional || count != signature->parameters || count > binding->capacity ||
        op->step.word >> FLAG_SHIFT & (CATCHING | GATHERING) || PyTuple_GET_SIZE(object_at(frame, op->keywords))) {
        return begin_in_full(frame, &op->step);
    }
    Node call = binding->entry = commit(frame, &op->step, 0, 0), *parameter = binding->parameters;
    if (has_receiver) {
        *parameter++ = call;
    }
    EACH_WORD(argument, arguments) {
        *parameter++ = frame->registers[*argument] ? frame->registers[*argument] : call;
    }
    binding->callee = signature;
    frame->step.unfinished = true;
    return end_probe();
}

static PyObject *
begin_call(Frame *frame, const StepOp *step)
{
    const CallOp *op = (const void *)step;
    PyObject *receiver, *callee = callee_of(frame, op, &receiver);
    if (PyFunction_Check(callee)) {
        return call_function(frame, op, callee, receiver != NULL);
    }
    bool is_function = PyCFunction_CheckExact(callee) && !receiver && PyCFunction_GET_SELF(callee) &&
                       PyModule_CheckExact(PyCFunction_GET_SELF(callee));
    bool is_native = receiver
                         ? Py_IS_TYPE(callee, &PyMethodDescr_Type)
                         : PyType_CheckExact(callee) && !PyType_HasFeature((PyTypeObject *)callee, Py_TPFLAGS_HEAPTYPE);
    Shadow *known = is_function ? shadow_at(((PyCFunctionObject *)callee)->m_ml)
                    : is_native ? shadow_find(callee)
                                : NULL;
    return known && !PyTuple_GET_SIZE(object_at(frame, op->keywords))
               ? apply_model(frame, step, known->model, receiver, list_at(AFTER(op)))
               : begin_in_full(frame, step);
}

static PyObject *
begin_apply(Frame *frame, const StepOp *step)
{
    const ApplyOp *op = (const void *)step;
    List nodes = list_at(AFTER(op)), objects = list_at(list_end(nodes));
    if (step->word >> FLAG_SHIFT & AWAITING && operand(frame, objects.at[1]) == Py_None) {
        return resume_generator(frame, step, operand(frame, objects.at[0]));
    }
    return apply_model(frame, step, (Model *)object_at(frame, op->model), NULL, nodes);
}

static PyObject *
begin_return(Frame *frame, const StepOp *step)
{
    const ReturnOp *op = (const void *)step;
    commit(frame, step, 0, 0);
    frame_return(frame, operand(frame, op->object), frame->registers[op->guards]);
    return end_probe();
}

static PyObject *
begin_yield(Frame *frame, const StepOp *step)
{
    const YieldOp *op = (const void *)step;
    PyObject *object = operand(frame, op->object);
    if (!op->delivers && !is_scalar(object)) {
        return begin_in_full(frame, step);
    }
    Node node = commit(frame, step, 0, 0);
    if (op->delivers) {
        frame_deliver(frame, node, object);
    }
    frame_yield(frame);
    return end_probe();
}

static PyObject *
begin_bare(Frame *frame, const StepOp *step)
{
    return commit_now(frame, step, 0, 0);
}

PyObject *
begin_step(Frame *frame, const StepOp *op)
{
    COUNT(frames->begun[(uint8_t)op->word]);
    static PyObject *(*const shortcuts[OPERATION_COUNT])(Frame *, const StepOp *) = {
        [OP_STEP] = begin_bare,
        [OP_YIELD] = begin_yield,
        [OP_LOAD_ATTRIBUTE] = begin_load_attribute,
        [OP_STORE_ATTRIBUTE] = begin_store_attribute,
        [OP_LOAD_CELL] = begin_load_cell,
        [OP_LOAD_ITEM] = begin_load_item,
        [OP_STORE_ITEM] = begin_store_item,
        [OP_CONTAINS] = begin_contains,
        [OP_OPERATE] = begin_operate,
        [OP_TEST] = begin_test,
        [OP_ITERATE] = begin_iterate,
        [OP_NEXT] = begin_next,
        [OP_UNPACK] = begin_unpack,
        [OP_CALL] = begin_call,
        [OP_APPLY] = begin_apply,
        [OP_RETURN] = begin_return,
    };
    return shortcuts[(uint8_t)op->word] ? shortcuts[(uint8_t)op->word](frame, op) : begin_in_full(frame, op);
}
