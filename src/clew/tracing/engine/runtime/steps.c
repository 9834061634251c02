/* Begin a step, whatever its objects are. shortcuts.c has the commonest cases, which do not come here. */
#include "runtime/operations.h"
#include "semantics/attributes.h"
#include "semantics/classes.h"
#include "semantics/items.h"
#include "semantics/models.h"
#include "semantics/reach.h"

/* An `await` passes on what it waits for. One that delivers a value always has a shortcut. */
static void
run_yield(Frame *frame, const YieldOp *op, Dependences *deps)
{
    reach(&frame->step, deps, operand(frame, op->object), SHAPE | AGAIN);
    step_commit(&frame->step, deps);
    frame_yield(frame);
}

static void
run_load_cell(Frame *frame, const LoadCellOp *op, Dependences *deps)
{
    depend(deps, shadow_contents(shadow_find(operand(frame, op->cell))));
    step_commit(&frame->step, deps);
}

static void
run_store_cell(Frame *frame, const StoreCellOp *op, Dependences *deps)
{
    shadow_reset(shadow_of(operand(frame, op->cell)), step_commit(&frame->step, deps));
}

static void
run_store_name(Frame *frame, const StoreNameOp *op, Dependences *deps)
{
    Node node = step_commit(&frame->step, deps);
    PyObject *namespace = op->is_global ? frame->activation.globals : frame->namespace;
    if (namespace) {
        name_write(shadow_of(namespace), frame->keys[op->name], node);
    }
}

static void
run_delete_name(Frame *frame, const DeleteNameOp *op, Dependences *deps)
{
    Node node = step_commit(&frame->step, deps);
    PyObject *namespace = op->is_global ? frame->activation.globals : frame->namespace;
    if (namespace) {
        key_remove(shadow_of(namespace), frame->keys[op->name], node);
    }
}

static void
run_load_attribute(Frame *frame, const LoadAttributeOp *op, Dependences *deps)
{
    PyObject *owner = operand(frame, op->owner), *name = object_at(frame, op->name);
    depend(deps, name == names->f_locals ? frames_read_locals(owner) : 0);
    attribute_load(&frame->step, deps, owner, name, frame->keys[op->name]);
}

static void
run_store_attribute(Frame *frame, const StoreAttributeOp *op, Dependences *deps)
{
    attribute_store(&frame->step, deps, operand(frame, op->owner), object_at(frame, op->name),
                    operand(frame, op->object), false);
}

static void
run_delete_attribute(Frame *frame, const DeleteAttributeOp *op, Dependences *deps)
{
    attribute_store(&frame->step, deps, operand(frame, op->owner), object_at(frame, op->name), NULL, false);
}

static void
run_load_super(Frame *frame, const LoadSuperOp *op, Dependences *deps)
{
    PyObject *owner = operand(frame, op->owner);
    PyTypeObject *type = PyType_Check(owner) ? (PyTypeObject *)owner : Py_TYPE(owner);
    depend(deps, class_inherited(type, operand(frame, op->after), frame->keys[op->name]));
    step_commit(&frame->step, deps);
}

static void
run_load_item(Frame *frame, const LoadItemOp *op, Dependences *deps)
{
    PyObject *container = operand(frame, op->container);
    item_delegated(&frame->step, deps, container, names->getitem_)
        ? (void)step_commit(&frame->step, deps)
        : item_load(&frame->step, deps, container, operand(frame, op->key));
}

static void
run_store_item(Frame *frame, const StoreItemOp *op, Dependences *deps)
{
    PyObject *container = operand(frame, op->container);
    Node value = frame->registers[op->value];
    if (item_delegated(&frame->step, deps, container, names->setitem_)) {
        depend(deps, value);
        step_commit(&frame->step, deps);
    }
    else {
        item_store(&frame->step, deps, container, operand(frame, op->key), operand(frame, op->object), value);
    }
}

static void
run_delete_item(Frame *frame, const DeleteItemOp *op, Dependences *deps)
{
    PyObject *container = operand(frame, op->container);
    item_delegated(&frame->step, deps, container, names->delitem_)
        ? (void)step_commit(&frame->step, deps)
        : item_delete(&frame->step, deps, container, operand(frame, op->key));
}

static void
run_contains(Frame *frame, const ContainsOp *op, Dependences *deps)
{
    PyObject *container = operand(frame, op->container);
    if (!is_scalar(container) && !item_delegated(&frame->step, deps, container, names->contains_)) {
        item_contains(&frame->step, deps, container, operand(frame, op->item));
    }
    step_commit(&frame->step, deps);
}

/* A debugger may have unbound a variable that the instructions have yet to load. */
static PyObject *
operand_ahead(const Frame *frame, uint32_t word)
{
    return operand(frame, word) ? operand(frame, word) : Py_None;
}

static void
run_operate(Frame *frame, const OperateOp *op, Dependences *deps)
{
    PyObject **operators = PySequence_Fast_ITEMS(object_at(frame, op->operators));
    List more = list_at(AFTER(op));
    for (uint32_t i = 0; i < more.count; i += 2) {
        operate_later(&frame->step, deps, operand_ahead(frame, more.at[i]), operand_ahead(frame, more.at[i + 1]),
                      operators[i / 2 + 1]);
    }
    operate(&frame->step, deps, operand(frame, op->left), operand(frame, op->right), operators[0]);
}

static void
run_test(Frame *frame, const TestOp *op, Dependences *deps)
{
    test_truth(&frame->step, deps, operand(frame, op->object));
    step_commit(&frame->step, deps);
}

static void
run_iterate(Frame *frame, const IterateOp *op, Dependences *deps)
{
    iterate(&frame->step, deps, operand(frame, op->iterable));
    step_commit(&frame->step, deps);
}

static void
run_next(Frame *frame, const NextOp *op, Dependences *deps)
{
    iterate_next(&frame->step, deps, operand(frame, op->iterator));
    step_commit(&frame->step, deps);
}

static void
run_unpack(Frame *frame, const UnpackOp *op, Dependences *deps)
{
    List items = list_at(AFTER(op));
    unpack(&frame->step, deps, operand(frame, op->iterable), items.at, items.count, op->star);
}

static Arguments
arguments_at(Frame *frame, const uint32_t *lists)
{
    List nodes = list_at(lists), objects = list_at(list_end(nodes));
    for (uint32_t i = 0; i < nodes.count; i++) {
        frame->arguments.nodes[i] = frame->registers[nodes.at[i]];
        frame->arguments.objects[i] = operand(frame, objects.at[i]);
    }
    return (Arguments){frame->arguments.objects, frame->arguments.nodes, nodes.count, nodes.count, NULL};
}

static void
run_call(Frame *frame, const CallOp *op, Dependences *deps)
{
    Arguments arguments = arguments_at(frame, AFTER(op));
    PyObject *keywords = object_at(frame, op->keywords), *receiver, *callee = callee_of(frame, op, &receiver);
    arguments.positional -= PyTuple_GET_SIZE(keywords);
    arguments.names = PySequence_Fast_ITEMS(keywords);
    if (receiver) {
        arguments_prepend(&arguments, receiver);
    }
    call(&frame->step, deps, callee, &arguments);
}

static void
run_call_star(Frame *frame, const CallStarOp *op, Dependences *deps)
{
    call_star(&frame->step, deps, operand(frame, op->callee), operand(frame, op->positional),
              operand(frame, op->keywords));
}

static void
run_apply(Frame *frame, const ApplyOp *op, Dependences *deps)
{
    Arguments arguments = arguments_at(frame, AFTER(op));
    call_model(&frame->step, deps, (Model *)object_at(frame, op->model), operand(frame, op->callee), &arguments);
}

static void
run_match_keys(Frame *frame, const MatchKeysOp *op, Dependences *deps)
{
    match_keys(&frame->step, deps, operand(frame, op->subject), operand(frame, op->keys));
    step_commit(&frame->step, deps);
}

static void
run_match_class(Frame *frame, const MatchClassOp *op, Dependences *deps)
{
    match_class(&frame->step, deps, operand(frame, op->subject), operand(frame, op->type), operand(frame, op->names),
                op->positional);
    step_commit(&frame->step, deps);
}

#define RUN(operation, function)                  \
    case operation:                               \
        function(frame, (const void *)op, &deps); \
        return

OUT_OF_LINE void
run_step(Frame *frame, const StepOp *op)
{
    DEPENDENCES(deps);
    for (int i = 0; i < INPUT_COUNT; i++) {
        deps.on[i] = frame->registers[op->on[i]];
        deps.count += op->on[i] != NOTHING;
    }
    switch ((uint8_t)op->word) {
        RUN(OP_YIELD, run_yield);
        RUN(OP_LOAD_CELL, run_load_cell);
        RUN(OP_STORE_CELL, run_store_cell);
        RUN(OP_STORE_NAME, run_store_name);
        RUN(OP_DELETE_NAME, run_delete_name);
        RUN(OP_LOAD_ATTRIBUTE, run_load_attribute);
        RUN(OP_STORE_ATTRIBUTE, run_store_attribute);
        RUN(OP_DELETE_ATTRIBUTE, run_delete_attribute);
        RUN(OP_LOAD_SUPER, run_load_super);
        RUN(OP_LOAD_ITEM, run_load_item);
        RUN(OP_STORE_ITEM, run_store_item);
        RUN(OP_DELETE_ITEM, run_delete_item);
        RUN(OP_CONTAINS, run_contains);
        RUN(OP_OPERATE, run_operate);
        RUN(OP_TEST, run_test);
        RUN(OP_ITERATE, run_iterate);
        RUN(OP_NEXT, run_next);
        RUN(OP_UNPACK, run_unpack);
        RUN(OP_CALL, run_call);
        RUN(OP_CALL_STAR, run_call_star);
        RUN(OP_APPLY, run_apply);
        RUN(OP_MATCH_KEYS, run_match_keys);
        RUN(OP_MATCH_CLASS, run_match_class);
    }
    UNREACHABLE(); /* STEP and RETURN always have a shortcut */
}
