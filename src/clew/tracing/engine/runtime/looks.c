/* The operations that look at an object or a namespace, or that serve an observer, and begin no step. */
#include "runtime/operations.h"
#include "semantics/definitions.h"
#include "semantics/untaken.h"
#include "runtime/capture.h"
#include "runtime/observers.h"

static const uint32_t *
run_name(Frame *frame, const NameOp *op)
{
    PyObject *namespace = op->handed ? operand(frame, op->handed) : frame->namespace;
    Shadow *shadow = namespace && namespace != frame->activation.globals ? shadow_find(namespace) : NULL;
    Key key = frame->keys[op->name];
    Node slot = key_slot(shadow, key);
    frame->registers[op->result] =
        slot ? slot : node_join(key_read(shadow, key), op->or_global ? read_global(frame, key) : 0);
    return AFTER(op);
}

static const uint32_t *
run_adopt(Frame *frame, const AdoptOp *op)
{
    Shadow **held = op->keywords ? &frame->options : &frame->rest;
    PyObject *arguments = *held ? operand(frame, op->object) : NULL;
    arguments = arguments && PyCell_Check(arguments) ? PyCell_GET(arguments) : arguments;
    if (arguments && (PyTuple_CheckExact(arguments) || PyDict_CheckExact(arguments)) && container_size(arguments)) {
        shadow_attach(block_of(arguments), *held);
        *held = NULL;
    }
    return AFTER(op);
}

/* Give a new list, tuple or dict a slot for each item. A dict's keys are constants. */
static const uint32_t *
run_build(Frame *frame, const BuildOp *op)
{
    PyObject *keys = object_at(frame, op->keys);
    List items = list_at(AFTER(op));
    Shadow *shadow = shadow_new();
    shadow->shape = frame->registers[op->shape];
    shadow->length = keys == Py_None ? (Py_ssize_t)items.count : UNKNOWN_LENGTH;
    for (uint32_t i = 0; i < items.count; i++) {
        Node node = frame->registers[items.at[i]];
        Key key = keys == Py_None ? 0 : key_of(PyTuple_GET_ITEM(keys, i));
        keys == Py_None ? index_write(shadow, i, node)
        : key           ? (void)key_write(shadow, key, node)
                        : shadow_change(shadow, node);
    }
    shadow_attach(block_of(operand(frame, op->object)), shadow);
    return list_end(items);
}

static const uint32_t *
run_defined(Frame *frame, const DefinedOp *op)
{
    function_defined(operand(frame, op->object), frame->registers[op->by]);
    return AFTER(op);
}

static const uint32_t *
run_gathered(Frame *frame, const GatheredOp *op)
{
    PyObject *made = operand(frame, op->object);
    if (frame->step.copy) {
        shadow_attach(block_of(made), frame->step.copy);
        frame->step.copy = NULL;
    }
    namespace_gathered(made, frame->gathered, &frame->registers[op->result]);
    shadow_release(frame->gathered);
    frame->gathered = NULL;
    return AFTER(op);
}

static const uint32_t *
run_might(Frame *frame, const MightOp *op)
{
    Where where = (Where)op->where;
    PyObject *holder = where == WHERE_GLOBAL || where == WHERE_ITEMS_OF_GLOBAL ? frame->activation.globals
                       : where == WHERE_NAME                                   ? frame->namespace
                                                                               : operand(frame, op->object);
    might_have_written(frame->registers[op->branch], where, holder, object_at(frame, op->name), frame->keys[op->name]);
    return AFTER(op);
}

static const uint32_t *
run_check(Frame *frame, const CheckOp *op)
{
    reading->checked = node_join(reading->checked, frame->registers[op->value]);
    return AFTER(op);
}

static const uint32_t *
run_hit(Frame *frame, const HitOp *op)
{
    watch_hit(op->watchpoint, &frame->hits[op->watch], op->is_lap);
    return AFTER(op);
}

static const uint32_t *
run_watch(Frame *frame, const WatchOp *op)
{
    watch_value(op->watchpoint, &frame->hits[op->watch], frame->registers[op->value], operand(frame, op->object));
    return AFTER(op);
}

static const uint32_t *
run_seed(Frame *frame, const SeedOp *op)
{
    frame->registers[op->result] = watch_seed(op->watchpoint, &frame->hits[op->watch]);
    return AFTER(op);
}

static const uint32_t *
run_secret(Frame *frame, const SecretOp *op)
{
    capture_secret(frame->registers[op->value], operand(frame, op->object), object_at(frame, op->name));
    return AFTER(op);
}

const uint32_t *
run_look(Frame *frame, const uint32_t *pc)
{
    const void *op = pc;
    switch (*pc) {
        case OP_NAME:
            return run_name(frame, op);
        case OP_NAMESPACE:
            frame->namespace = running_namespace();
            return pc + 1;
        case OP_ADOPT:
            return run_adopt(frame, op);
        case OP_BUILD:
            return run_build(frame, op);
        case OP_DEFINED:
            return run_defined(frame, op);
        case OP_GATHERED:
            return run_gathered(frame, op);
        case OP_MIGHT:
            return run_might(frame, op);
        case OP_CHECK:
            return run_check(frame, op);
        case OP_HIT:
            return run_hit(frame, op);
        case OP_WATCH:
            return run_watch(frame, op);
        case OP_SEED:
            return run_seed(frame, op);
        case OP_SECRET:
            return run_secret(frame, op);
    }
    UNREACHABLE();
}
