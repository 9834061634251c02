/* The interpreter of summaries. `summary.py` describes their layout and each operation's operands. */
#include "engine.h"

#define SEGMENT_HEADER 3
#define FAILURE_ROW 5

#define REGISTER() (frame->registers[*pc++])
#define OBJECT() (PyTuple_GET_ITEM(frame->program->objects, *pc++))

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
    return number ? frame->program->first_site + number : 0;
}

HOT Node
read_global(Frame *frame, Key key)
{
    Shadow *globals = globals_of(frame) ? shadow_find(frame->globals) : NULL;
    Node slot = key_slot(globals, key);
    if (slot) {
        return slot;
    }
    return node_join(key_read(globals, key), key_slot(shadow_find(engine.builtins), key));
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
    frame->control = frame->firm = region[0] ? region[0] : frame->entry;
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
        name_write(shadow_of(namespace), key, frame->last);
    }
    else if (namespace) {
        key_remove(shadow_of(namespace), key, frame->last);
    }
}

static void
run_call(Frame *frame, const uint32_t *pc, Dependences *deps, bool is_model)
{
    PyObject *object = OBJECT(); /* a model, or the names of the keyword arguments */
    uint32_t count = *pc++;
    Node nodes[RECEIVERS + count];
    for (uint32_t i = 0; i < count; i++) {
        nodes[RECEIVERS + i] = REGISTER();
    }
    Arguments arguments = {frame->operands + 1, nodes + RECEIVERS, count, count, NULL};
    if (is_model) {
        call_model(frame, deps, (Model *)object, Py_None, &arguments);
    }
    else {
        arguments.positional -= PyTuple_GET_SIZE(object);
        arguments.names = ((PyTupleObject *)object)->ob_item;
        call(frame, deps, frame->operands[0], &arguments);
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

HOT void
run_step(Frame *frame, const uint32_t *pc, uint32_t word)
{
    PyObject **operands = frame->operands;
    DEPENDENCES(deps);
    frame->flags = word >> 8;
    frame->unfinished = frame->flags & CATCHING;
    frame->feeds_back = false;
    frame->reads = 0;
    frame->site = site_at(frame, *pc++);
    frame->result = *pc++;
    pc = read_registers(frame, pc, &deps);
    switch ((uint8_t)word) {
        case OP_STEP:
            break;
        case OP_RETURN:
            step_commit(frame, &deps);
            frame_return(frame, operands[0], REGISTER());
            return;
        case OP_YIELD:
            reach(frame, &deps, operands[0], *pc ? 0 : SHAPE | AGAIN);
            step_commit(frame, &deps);
            if (*pc++) {
                frame_deliver(frame, frame->last, operands[0]);
            }
            frame->bare = frame->firm;
            frame->last = frame->control;
            frame_suspend(frame);
            return;
        case OP_LOAD_CELL:
            depend(&deps, shadow_contents(shadow_find(operands[0])));
            break;
        case OP_STORE_CELL:
            shadow_reset(shadow_of(operands[0]), step_commit(frame, &deps));
            return;
        case OP_STORE_NAME:
        case OP_DELETE_NAME:
            step_commit(frame, &deps);
            write_name(frame, pc[1] ? globals_of(frame) : frame->namespace, frame->program->keys[pc[0]],
                       (uint8_t)word == OP_STORE_NAME);
            return;
        case OP_LOAD_ATTRIBUTE: {
            Key key = frame->program->keys[*pc];
            PyObject *name = OBJECT();
            CachedAttribute *known = class_cached(Py_TYPE(operands[0]), name);
            if (known && known->loads_plainly) {
                Shadow *shadow = shadow_find(operands[0]);
                Node slot = key_slot(shadow, key);
                depend(&deps, slot ? slot : known->attribute.node);
                depend(&deps, slot ? 0 : key_read(shadow, key));
                break;
            }
            attribute_load(frame, &deps, operands[0], name, key);
            return;
        }
        case OP_STORE_ATTRIBUTE: {
            Key key = frame->program->keys[*pc];
            PyObject *name = OBJECT();
            CachedAttribute *known = class_cached(Py_TYPE(operands[0]), name);
            if (known && known->stores_plainly) {
                name_write(shadow_of(operands[0]), key, step_commit(frame, &deps));
            }
            else {
                attribute_store(frame, &deps, operands[0], name, operands[1], false);
            }
            return;
        }
        case OP_DELETE_ATTRIBUTE:
            attribute_store(frame, &deps, operands[0], OBJECT(), NULL, false);
            return;
        case OP_LOAD_SUPER: {
            PyObject *type = PyType_Check(operands[1]) ? operands[1] : (PyObject *)Py_TYPE(operands[1]);
            depend(&deps, class_inherited((PyTypeObject *)type, operands[0], frame->program->keys[*pc++]));
            break;
        }
        case OP_LOAD_ITEM:
            if (item_delegated(frame, &deps, operands[0], names.getitem_)) {
                break;
            }
            item_load(frame, &deps, operands[0], operands[1]);
            return;
        case OP_STORE_ITEM: {
            Node value = REGISTER();
            if (item_delegated(frame, &deps, operands[0], names.setitem_)) {
                depend(&deps, value);
                break;
            }
            item_store(frame, &deps, operands[0], operands[1], operands[2], value);
            return;
        }
        case OP_DELETE_ITEM:
            if (item_delegated(frame, &deps, operands[0], names.delitem_)) {
                break;
            }
            item_delete(frame, &deps, operands[0], operands[1]);
            return;
        case OP_CONTAINS:
            if (!is_scalar(operands[1]) && !item_delegated(frame, &deps, operands[1], names.contains_)) {
                item_contains(frame, &deps, operands[1], operands[0]);
            }
            break;
        case OP_OPERATE:
            pc += 2;
            if (is_scalar(operands[0]) && is_scalar(operands[1])) {
                break;
            }
            operate(frame, &deps, operands[0], operands[1], PyTuple_GET_ITEM(frame->program->objects, pc[-2]), pc[-1]);
            return;
        case OP_TEST:
            if (!is_scalar(operands[0])) {
                test_truth(frame, &deps, operands[0]);
            }
            break;
        case OP_ITERATE:
            iterate(frame, &deps, operands[0], &frame->cursors[*pc++]);
            break;
        case OP_NEXT:
            frame->registers[pc[1]] =
                iterate_next(frame, &deps, operands[0], pc[0] ? &frame->cursors[pc[0] - 1] : NULL);
            pc += 2;
            break;
        case OP_UNPACK:
            unpack(frame, &deps, operands[0], pc + 2, pc[1], pc[0]);
            return;
        case OP_MATCH_KEYS:
            match_keys(frame, &deps, operands[0], operands[1]);
            break;
        case OP_MATCH_CLASS:
            match_class(frame, &deps, operands[0], operands[1], operands[2], *pc++);
            break;
        case OP_CALL:
        case OP_APPLY:
            run_call(frame, pc, &deps, (uint8_t)word == OP_APPLY);
            return;
        case OP_CALL_STAR:
            call_star(frame, &deps, operands[0], operands[1], operands[2]);
            return;
    }
    step_commit(frame, &deps);
}

/* Run a segment to its end and then `next`, if there is one; or run it up to `limit`. */
HOT void
run(Frame *frame, uint32_t *segment, uint32_t *next, const uint32_t *limit)
{
    const uint32_t *pc = segment + SEGMENT_HEADER;
    segment[0] = limit ? segment[0] : true;
    while (!limit || pc != limit) {
        uint32_t word = *pc++;
        if (word >= OP_STEP) { /* a step ends its segment */
            run_step(frame, pc, word);
            return;
        }
        if (word == OP_END) {
            if (!next) {
                return;
            }
            next[0] = true;
            pc = next + SEGMENT_HEADER;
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
                Node node = frame->registers[result] = node_new(site, frame->control, deps.on, deps.count);
                pc = word == OP_BRANCH ? decide_regions(frame, pc, node) : pc;
                break;
            }
            case OP_CATCH:
                REGISTER() = frame->control = frame->firm = frame->bare;
                pc = decide_regions(frame, pc, frame->bare);
                break;
            case OP_CONSTANT:
                frame->operands[pc[0]] = PyTuple_GET_ITEM(frame->program->objects, pc[1]);
                pc += 2;
                break;
            case OP_GLOBAL:
                frame->registers[pc[0]] = read_global(frame, frame->program->keys[pc[1]]);
                pc += 2;
                break;
            case OP_NAME: {
                PyObject *namespace = pc[2] ? frame->operands[1] : frame->namespace;
                frame->registers[pc[0]] = read_name(frame, namespace, frame->program->keys[pc[1]], pc[3]);
                pc += 4;
                break;
            }
            case OP_NAMESPACE:
                frame->namespace = namespace_now();
                break;
            case OP_ADOPT:
                arguments_adopt(*pc++ ? &frame->options : &frame->rest, frame->operands[0]);
                break;
            case OP_BUILD:
                pc = run_build(frame, pc, frame->operands[0]);
                break;
            case OP_DEFINED:
                function_defined(frame->operands[0], REGISTER());
                break;
            case OP_CLASS:
                class_defined(frame, frame->operands[0], &REGISTER());
                break;
            case OP_HIT: { /* a loop's first `next` belongs to the execution that evaluated its iterable */
                bool soft = *pc++;
                frame->hit = soft && frame->fresh_hit ? frame->hit : ++engine.hits;
                frame->fresh_hit = !soft;
                break;
            }
            case OP_WATCH:
                watch_value(frame, frame->registers[pc[0]], pc[1] ? frame->operands[0] : Py_None);
                pc += 2;
                break;
            case OP_SEED:
                engine.watched_hit = watch_wants(frame) ? frame->hit : engine.watched_hit;
                REGISTER() = watch_wants(frame) ? AFFECTED : 0;
                break;
            case OP_CAPTURE:
                capture_value(REGISTER(), frame->operands[0]);
                break;
            case OP_MIGHT:
                might_have_written(frame, frame->registers[pc[0]], pc[1], pc[2]);
                pc += 3;
                break;
            case OP_CHECK:
                engine.checked = node_join(engine.checked, REGISTER());
                break;
            default:
                __builtin_unreachable();
        }
    }
}

static __attribute__((noinline, cold)) void
run_late(Frame *frame, uint32_t *segment, const uint32_t *limit)
{
    if (segment) {
        run(frame, segment, NULL, limit);
    }
}

/* An instruction with no probe of its own may still raise: a name is unbound, or a signal arrives at a jump. Then the
 * last step succeeded, and the operations between it and that instruction are still to be run. */
void
frame_catch_up(Frame *frame, PyObject *traceback)
{
    uint32_t *words = frame->program->words, *table = words + words[0];
    if (!traceback || !PyTraceBack_Check(traceback) || !frame->thread) {
        return;
    }
    PyTracebackObject *entry = (PyTracebackObject *)traceback;
    if (entry->tb_frame != PyEval_GetFrame() || frame->flags & RERAISING) {
        return;
    }
    for (uint32_t *row = table + 1; row < table + 1 + FAILURE_ROW * table[0]; row += FAILURE_ROW) {
        if ((int)row[0] == entry->tb_lasti) {
            uint32_t *segment = row[1] ? words + row[1] : NULL;
            if (frame->unfinished) {
                step_finish(frame);
            }
            run_late(frame, frame->tail == segment ? NULL : frame->tail, NULL);
            run_late(frame, segment, words + row[2]);
            frame->bare = node_new(site_at(frame, row[3]), frame->firm, NULL, 0);
            row[4] = true;
            return;
        }
    }
}

static __attribute__((noinline)) int
run_probe(Frame *frame, Py_ssize_t number, PyObject *object)
{
    if (frame->inert || graph.failed) {
        return 0;
    }
    if (graph.top > graph.limit && !engine.asking) {
        fold();
        classes_forget();
        if (graph.failed) {
            return 0;
        }
    }
    uint32_t *segment = frame->program->words + number;
    frame->operands[segment[2] & ~(uint32_t)HANDLER] = object;
    if (!frame->thread) {
        frame_resume(frame);
    }
    if (segment[2] & HANDLER) {
        PyObject *traceback = PyExceptionInstance_Check(object) ? ((PyBaseExceptionObject *)object)->traceback : NULL;
        frame_catch_up(frame, traceback);
        frame_failure(frame);
    }
    if (frame->unfinished) {
        step_finish(frame);
    }
    uint32_t *tail = frame->tail;
    frame->tail = segment[1] ? frame->program->words + segment[1] : NULL;
    run(frame, tail ? tail : segment, tail ? segment : NULL, NULL);
    if (engine.error) {
        PyObject *error = engine.error;
        engine.error = NULL;
        PyErr_Restore(Py_NewRef(Py_TYPE(error)), error, PyException_GetTraceback(error));
        return -1;
    }
    return 0;
}

/* `frame[key] = object`. A negative key only hands over an operand; any other is the place of a segment to run. */
int
frame_probe(Frame *frame, PyObject *key, PyObject *object)
{
#if PY_VERSION_HEX < 0x030C0000
    Py_ssize_t number = Py_SIZE(key) * (Py_ssize_t)((PyLongObject *)key)->ob_digit[0];
#else
    Py_ssize_t number = PyUnstable_Long_CompactValue((PyLongObject *)key);
#endif
    if (number < 0) {
        frame->operands[~number] = object;
        return 0;
    }
    return run_probe(frame, number, object);
}
