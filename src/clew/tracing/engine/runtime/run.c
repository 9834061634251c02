/* The interpreter of summaries. summary/schema.py has their layout, and each operation's fields. */
#include "runtime/frame.h"
#include "semantics/attributes.h"
#include "semantics/classes.h"
#include "semantics/definitions.h"
#include "semantics/items.h"
#include "semantics/models.h"
#include "semantics/reach.h"
#include "semantics/untaken.h"
#include "runtime/capture.h"
#include "runtime/debug.h"
#include "runtime/drain.h"
#include "runtime/observers.h"
#include "runtime/state.h"
#include "runtime/types.h"

#define HEADER(segment) ((Header *)(segment))
#define OPERATIONS(segment) ((const uint32_t *)(HEADER(segment) + 1))

#define REGISTER() (frame->registers[*pc++])
#define OBJECT() (PyTuple_GET_ITEM(frame->routine->objects, *pc++))

HOT const uint32_t *
read_registers(const Frame *frame, const uint32_t *pc, Dependences *deps)
{
    uint32_t count = *pc++;
    if (count <= 2) { /* without a branch: register 0 is always empty */
        deps->on[0] = frame->registers[count > 0 ? pc[0] : NOTHING];
        deps->on[1] = frame->registers[count > 1 ? pc[1] : NOTHING];
        deps->count = count;
        return pc + count;
    }
    for (; count; count--) {
        depend(deps, REGISTER());
    }
    return pc;
}

HOT Site
site_at(const Frame *frame, uint32_t number)
{
    Site first = frame->routine->signature.first_site;
    return number && first ? first + number : 0;
}

static inline PyObject *
globals_of(Frame *frame)
{
    return frame->globals ? frame->globals : (frame->globals = PyEval_GetGlobals());
}

HOT Node
read_global(Frame *frame, Key key)
{
    Shadow *globals = globals_of(frame) ? shadow_find(frame->globals) : NULL;
    Node slot = key_slot(globals, key);
    if (slot) {
        return slot;
    }
    return node_join(key_read(globals, key), key_slot(shadow_find(python->builtins), key));
}

static Node
read_name(Frame *frame, PyObject *namespace, Key key, bool or_global)
{
    Shadow *shadow = namespace && namespace != globals_of(frame) ? shadow_find(namespace) : NULL;
    Node slot = key_slot(shadow, key);
    return slot ? slot : node_join(key_read(shadow, key), or_global ? read_global(frame, key) : 0);
}

/* A region is two registers: the branch that last led into it, and the frame's guard when that was written. */
HOT void
enter_region(Frame *frame, Node *region)
{
    if (region[1] != frame->guard) {
        region[0] = node_join(region[0] ? region[0] : frame->entry, frame->guard);
        region[1] = frame->guard;
    }
    frame->step.control = frame->step.firm = region[0] ? region[0] : frame->entry;
}

HOT const uint32_t *
decide_regions(Frame *frame, const uint32_t *pc, Node node)
{
    for (uint32_t count = *pc++; count; count--) {
        Node *region = &REGISTER();
        region[0] = node;
        region[1] = frame->guard;
    }
    return pc;
}

static void
write_name(Frame *frame, PyObject *namespace, Key key, bool stores)
{
    if (namespace && stores) {
        name_write(shadow_of(namespace), key, frame->step.last);
    }
    else if (namespace) {
        key_remove(shadow_of(namespace), key, frame->step.last);
    }
}

static void
run_call(Frame *frame, const uint32_t *pc, Dependences *deps, bool is_model)
{
    PyObject *object = OBJECT(); /* a model, or the names of the keyword arguments */
    uint32_t count = *pc++;
    for (uint32_t i = 0; i < count; i++) {
        frame->arguments[i] = REGISTER();
    }
    Arguments arguments = {frame->operands + 1, frame->arguments, count, count, NULL};
    if (is_model) {
        call_model(&frame->step, deps, (Model *)object, Py_None, &arguments);
    }
    else {
        arguments.positional -= PyTuple_GET_SIZE(object);
        arguments.names = PySequence_Fast_ITEMS(object);
        call(&frame->step, deps, frame->operands[0], &arguments);
    }
}

/* Give a new list, tuple or dict a slot for each item. A dict's keys are constants. */
static const uint32_t *
run_build(Frame *frame, const uint32_t *pc, PyObject *container)
{
    PyObject *keys = OBJECT();
    Shadow *shadow = shadow_new();
    shadow->shape = REGISTER();
    uint32_t count = *pc++;
    shadow->length = keys == Py_None ? (Py_ssize_t)count : UNKNOWN_LENGTH;
    for (uint32_t i = 0; i < count; i++) {
        Node node = REGISTER();
        Key key = keys == Py_None ? 0 : key_of(PyTuple_GET_ITEM(keys, i));
        keys == Py_None ? index_write(shadow, i, node)
        : key           ? (void)key_write(shadow, key, node)
                        : shadow_change(shadow, node);
    }
    shadow_attach(block_of(container), shadow);
    return pc;
}

static void
run_adopt(Shadow **held, PyObject *arguments)
{
    if (*held && PyObject_Length(arguments) > 0) {
        shadow_attach(block_of(arguments), *held);
        *held = NULL;
    }
}

/* The call that it was made for has raised. */
HOT void
forget_copy(Step *step)
{
    if (step->copy) {
        shadow_release(step->copy);
        step->copy = NULL;
    }
}

static void
run_gathered(Frame *frame, PyObject *made, Node *result)
{
    if (frame->step.copy) {
        shadow_attach(block_of(made), frame->step.copy);
        frame->step.copy = NULL;
    }
    namespace_gathered(made, frame->gathered, result);
    shadow_release(frame->gathered);
    frame->gathered = NULL;
}

static void
run_might(Frame *frame, Node branch, Where where, uint32_t name)
{
    bool is_global = where == WHERE_GLOBAL || where == WHERE_ITEMS_OF_GLOBAL;
    PyObject *holder = is_global ? globals_of(frame) : where == WHERE_NAME ? frame->namespace : frame->operands[0];
    might_have_written(branch, where, holder, PyTuple_GET_ITEM(frame->routine->objects, name),
                       frame->routine->keys[name]);
}

HOT void
run_step(Frame *frame, const uint32_t *pc, uint32_t word)
{
    PyObject **operands = frame->operands;
    Step *step = &frame->step;
    DEPENDENCES(deps);
    step->flags = word >> FLAG_SHIFT;
    step->unfinished = step->flags & CATCHING;
    step->feeds_back = false;
    step->reads = 0;
    step->site = site_at(frame, *pc++);
    step->result = &REGISTER();
    pc = read_registers(frame, pc, &deps);
    switch ((uint8_t)word) {
        case OP_STEP:
            break;
        case OP_RETURN:
            step_commit(step, &deps);
            frame_return(frame, operands[0], REGISTER());
            return;
        case OP_YIELD:
            reach(step, &deps, operands[0], *pc ? 0 : SHAPE | AGAIN);
            step_commit(step, &deps);
            if (*pc++) {
                frame_deliver(frame, step->last, operands[0]);
            }
            step->bare = step->firm;
            step->last = step->control;
            frame_suspend(frame);
            return;
        case OP_LOAD_CELL:
            depend(&deps, shadow_contents(shadow_find(operands[0])));
            break;
        case OP_STORE_CELL:
            shadow_reset(shadow_of(operands[0]), step_commit(step, &deps));
            return;
        case OP_STORE_NAME:
        case OP_DELETE_NAME:
            step_commit(step, &deps);
            write_name(frame, pc[1] ? globals_of(frame) : frame->namespace, frame->routine->keys[pc[0]],
                       (uint8_t)word == OP_STORE_NAME);
            return;
        case OP_LOAD_ATTRIBUTE: {
            Key key = frame->routine->keys[*pc];
            PyObject *name = OBJECT();
            CachedAttribute *known = class_cached(Py_TYPE(operands[0]), name);
            if (known && known->loads_plainly) {
                Shadow *shadow = shadow_find(operands[0]);
                Node slot = key_slot(shadow, key);
                depend(&deps, slot ? slot : known->attribute.node);
                depend(&deps, slot ? 0 : key_read(shadow, key));
                break;
            }
            depend(&deps, name == names->f_locals ? frames_read_locals(operands[0]) : 0);
            attribute_load(step, &deps, operands[0], name, key);
            return;
        }
        case OP_STORE_ATTRIBUTE: {
            Key key = frame->routine->keys[*pc];
            PyObject *name = OBJECT();
            CachedAttribute *known = class_cached(Py_TYPE(operands[0]), name);
            if (known && known->stores_plainly) {
                name_write(shadow_of(operands[0]), key, step_commit(step, &deps));
            }
            else {
                attribute_store(step, &deps, operands[0], name, operands[1], false);
            }
            return;
        }
        case OP_DELETE_ATTRIBUTE:
            attribute_store(step, &deps, operands[0], OBJECT(), NULL, false);
            return;
        case OP_LOAD_SUPER: {
            PyObject *type = PyType_Check(operands[1]) ? operands[1] : (PyObject *)Py_TYPE(operands[1]);
            depend(&deps, class_inherited((PyTypeObject *)type, operands[0], frame->routine->keys[*pc++]));
            break;
        }
        case OP_LOAD_ITEM:
            if (item_delegated(step, &deps, operands[0], names->getitem_)) {
                break;
            }
            item_load(step, &deps, operands[0], operands[1]);
            return;
        case OP_STORE_ITEM: {
            Node value = REGISTER();
            if (item_delegated(step, &deps, operands[0], names->setitem_)) {
                depend(&deps, value);
                break;
            }
            item_store(step, &deps, operands[0], operands[1], operands[2], value);
            return;
        }
        case OP_DELETE_ITEM:
            if (item_delegated(step, &deps, operands[0], names->delitem_)) {
                break;
            }
            item_delete(step, &deps, operands[0], operands[1]);
            return;
        case OP_CONTAINS:
            if (!is_scalar(operands[1]) && !item_delegated(step, &deps, operands[1], names->contains_)) {
                item_contains(step, &deps, operands[1], operands[0]);
            }
            break;
        case OP_OPERATE:
            pc += 2;
            if (is_scalar(operands[0]) && is_scalar(operands[1])) {
                break;
            }
            operate(step, &deps, operands[0], operands[1], PyTuple_GET_ITEM(frame->routine->objects, pc[-2]), pc[-1]);
            return;
        case OP_TEST:
            if (!is_scalar(operands[0])) {
                test_truth(step, &deps, operands[0]);
            }
            break;
        case OP_ITERATE:
            iterate(step, &deps, operands[0], &frame->cursors[*pc++]);
            break;
        case OP_NEXT:
            frame->registers[pc[1]] = iterate_next(step, &deps, operands[0], pc[0] ? &frame->cursors[pc[0]] : NULL);
            pc += 2;
            break;
        case OP_UNPACK:
            unpack(step, &deps, operands[0], pc + 2, pc[1], pc[0]);
            return;
        case OP_MATCH_KEYS:
            match_keys(step, &deps, operands[0], operands[1]);
            break;
        case OP_MATCH_CLASS:
            match_class(step, &deps, operands[0], operands[1], operands[2], *pc++);
            break;
        case OP_CALL:
        case OP_APPLY:
            forget_copy(step);
            run_call(frame, pc, &deps, (uint8_t)word == OP_APPLY);
            return;
        case OP_CALL_STAR:
            forget_copy(step);
            call_star(step, &deps, operands[0], operands[1], operands[2]);
            return;
    }
    step_commit(step, &deps);
}

/* Run a segment to its end and then `next`, if there is one; or run it up to `limit`. */
HOT void
run(Frame *frame, uint32_t *segment, uint32_t *next, const uint32_t *limit)
{
    const uint32_t *pc = OPERATIONS(segment);
    HEADER(segment)->has_run |= !limit;
    while (!limit || pc != limit) {
        const uint32_t *end = IS_DEBUG_BUILD ? checked_end(frame->routine, pc) : NULL;
        uint32_t word = *pc++;
        if (word >= OP_STEP) { /* a step ends its segment */
            run_step(frame, pc, word);
            return;
        }
        if (word == OP_END) {
            if (!next) {
                return;
            }
            HEADER(next)->has_run = true;
            pc = OPERATIONS(next);
            next = NULL;
            continue;
        }
        switch (word) {
            case OP_ENTER:
                enter_region(frame, &REGISTER());
                break;
            case OP_NODE:
            case OP_BRANCH: {
                DEPENDENCES(deps);
                Site site = site_at(frame, pc[0]);
                uint32_t result = pc[1];
                pc = read_registers(frame, pc + 2, &deps);
                Node node = frame->registers[result] = node_new(site, frame->step.control, deps.on, deps.count);
                pc = word == OP_BRANCH ? decide_regions(frame, pc, node) : pc;
                break;
            }
            case OP_CATCH:
                REGISTER() = frame->step.control = frame->step.firm = frame->step.bare;
                pc = decide_regions(frame, pc, frame->step.bare);
                break;
            case OP_CONSTANT:
                frame->operands[pc[0]] = PyTuple_GET_ITEM(frame->routine->objects, pc[1]);
                pc += 2;
                break;
            case OP_GLOBAL:
                frame->registers[pc[0]] = read_global(frame, frame->routine->keys[pc[1]]);
                pc += 2;
                break;
            case OP_NAME: {
                PyObject *namespace = pc[2] ? frame->operands[1] : frame->namespace;
                frame->registers[pc[0]] = read_name(frame, namespace, frame->routine->keys[pc[1]], pc[3]);
                pc += 4;
                break;
            }
            case OP_NAMESPACE:
                frame->namespace = running_namespace();
                break;
            case OP_ADOPT:
                run_adopt(*pc++ ? &frame->options : &frame->rest, frame->operands[0]);
                break;
            case OP_BUILD:
                pc = run_build(frame, pc, frame->operands[0]);
                break;
            case OP_DEFINED:
                function_defined(frame->operands[0], REGISTER());
                break;
            case OP_GATHERED:
                run_gathered(frame, frame->operands[0], &REGISTER());
                break;
            case OP_HIT:
                watch_hit(pc[1], &frame->hits[pc[0]], pc[2]);
                pc += 3;
                break;
            case OP_WATCH:
                watch_value(pc[1], &frame->hits[pc[0]], frame->registers[pc[2]], pc[3] ? frame->operands[0] : Py_None);
                pc += 4;
                break;
            case OP_SEED:
                frame->registers[pc[2]] = watch_seed(pc[1], &frame->hits[pc[0]]);
                pc += 3;
                break;
            case OP_CAPTURE:
                capture_value(frame->registers[pc[0]], frame->operands[0], pc[1], (uint32_t *)&pc[2]);
                pc += 3;
                break;
            case OP_SECRET:
                capture_secret(frame->registers[pc[0]], frame->operands[0],
                               PyTuple_GET_ITEM(frame->routine->objects, pc[1]));
                pc += 2;
                break;
            case OP_MIGHT:
                run_might(frame, frame->registers[pc[0]], (Where)pc[1], pc[2]);
                pc += 3;
                break;
            case OP_CHECK:
                reading->checked = node_join(reading->checked, REGISTER());
                break;
            default:
                UNREACHABLE();
        }
        ASSERT(pc == end);
    }
}

static COLD void
run_late(Frame *frame, uint32_t *segment, const uint32_t *limit)
{
    if (segment) {
        run(frame, segment, NULL, limit);
    }
}

/* An instruction with no probe of its own may still raise: a name is unbound, or a signal arrives at a jump. Then the
 * last step succeeded, and the operations between it and that instruction are still to be run. */
static void
frame_catch_up(Frame *frame, PyObject *traceback)
{
    uint32_t *words = frame->routine->words, *table = words + words[0];
    if (!traceback || !PyTraceBack_Check(traceback) || !frame->thread) {
        return;
    }
    PyTracebackObject *entry = (PyTracebackObject *)traceback;
    if (entry->tb_frame != PyEval_GetFrame() || frame->step.flags & RERAISING) {
        return;
    }
    for (Failure *row = (Failure *)(table + 1); row < (Failure *)(table + 1) + table[0]; row++) {
        if ((int)row->offset == entry->tb_lasti) {
            uint32_t *segment = row->segment ? words + row->segment : NULL;
            if (frame->step.unfinished) {
                step_finish(&frame->step);
            }
            run_late(frame, frame->tail == segment ? NULL : frame->tail, NULL);
            run_late(frame, segment, words + row->place);
            frame->step.bare = node_new(site_at(frame, row->site), frame->step.firm, NULL, 0);
            row->has_raised = true;
            return;
        }
    }
}

static OUT_OF_LINE int
run_probe(Frame *frame, Py_ssize_t number, PyObject *object)
{
    if (frame->inert || graph->failed) {
        return 0;
    }
    if (graph->is_due && !python->asking) {
        drain();
        if (frame->inert || graph->failed) {
            return raise_asking_error() ? -1 : 0;
        }
    }
    uint32_t *segment = frame->routine->words + number;
    frame->operands[HEADER(segment)->operand & ~(uint32_t)HANDLER] = object;
    if (!frame->thread) {
        frame_resume(frame);
    }
    if (HEADER(segment)->operand & HANDLER) {
        PyObject *traceback = PyExceptionInstance_Check(object) ? ((PyBaseExceptionObject *)object)->traceback : NULL;
        frame_catch_up(frame, traceback);
        frame_failure(frame);
    }
    if (frame->step.unfinished) {
        step_finish(&frame->step);
    }
    uint32_t *tail = frame->tail;
    frame->tail = HEADER(segment)->tail ? frame->routine->words + HEADER(segment)->tail : NULL;
    run(frame, tail ? tail : segment, tail ? segment : NULL, NULL);
    return python->error && raise_asking_error() ? -1 : 0;
}

/* `frame[key] = object`. A negative key only hands over an operand; any other is the place of a segment to run. */
static int
frame_probe(Frame *frame, PyObject *key, PyObject *object)
{
    Py_ssize_t number = SMALL_INTEGER_VALUE(key);
    if (number < 0) {
        frame->operands[~number] = object;
        return 0;
    }
    return run_probe(frame, number, object);
}

/* A frame that dies while it runs is being unwound by an exception. */
static void
frame_dealloc(Frame *frame)
{
    if (frame->thread && !graph->failed) {
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        frame_catch_up(frame, traceback);
        PyErr_Restore(type, error, traceback);
        frame_deliver(frame, capture_raised(frame_failure(frame)), NULL);
    }
    frame_free(frame);
}

PyTypeObject Frame_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing.engine._native.Frame",
    .tp_basicsize = sizeof(Frame),
    .tp_dealloc = (destructor)frame_dealloc,
    .tp_as_mapping = &(PyMappingMethods){.mp_ass_subscript = (objobjargproc)frame_probe},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
};
