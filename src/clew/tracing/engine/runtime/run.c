/* Probes, and the interpreter of summaries. */
#include "runtime/shortcuts.h"
#include "runtime/capture.h"
#include "runtime/debug.h"
#include "runtime/drain.h"
#include "runtime/types.h"

/* A region is two registers: the branch that last led into it, and the frame's guard when that was written. */
HOT const uint32_t *
run_enter(Frame *frame, const EnterOp *op)
{
    Node *region = &frame->registers[op->region];
    if (region[1] != frame->guard) {
        region[0] = node_join(region[0] ? region[0] : frame->entry, frame->guard);
        region[1] = frame->guard;
    }
    frame->step.control = frame->step.firm = region[0] ? region[0] : frame->entry;
    return AFTER(op);
}

HOT const uint32_t *
decide(Frame *frame, List regions, Node node)
{
    EACH_WORD(region, regions) {
        frame->registers[*region] = node;
        frame->registers[*region + 1] = frame->guard;
    }
    return list_end(regions);
}

HOT const uint32_t *
run_node(Frame *frame, const NodeOp *op)
{
    frame->registers[op->result] = node_on(frame, site_at(frame, op->site), frame->step.control, op->on);
    return AFTER(op);
}

HOT const uint32_t *
run_branch(Frame *frame, const BranchOp *op)
{
    Node node = frame->registers[op->result] = node_on(frame, site_at(frame, op->site), frame->step.control, op->on);
    return decide(frame, list_at(AFTER(op)), node);
}

static const uint32_t *
run_catch(Frame *frame, const CatchOp *op)
{
    frame->registers[op->result] = frame->step.control = frame->step.firm = frame->step.bare;
    return decide(frame, list_at(AFTER(op)), frame->step.bare);
}

HOT const uint32_t *
run_global(Frame *frame, const GlobalOp *op)
{
    frame->registers[op->result] = read_global(frame, frame->keys[op->name]);
    return AFTER(op);
}

HOT const uint32_t *
run_capture(Frame *frame, CaptureOp *op)
{
    Node *value = &frame->registers[op->value];
    if (op->search) {
        *value = capture_result(frame->step.site, *value);
    }
    capture_value(*value, operand(frame, op->object), op->search, &op->runs);
    return AFTER(op);
}

/* Run an operation that is neither a step nor an END, and return the next. */
HOT const uint32_t *
run_plain(Frame *frame, const uint32_t *pc)
{
    void *op = (void *)pc;
    uint32_t word = *pc;
    return word == OP_NODE      ? run_node(frame, op)
           : word == OP_ENTER   ? run_enter(frame, op)
           : word == OP_BRANCH  ? run_branch(frame, op)
           : word == OP_GLOBAL  ? run_global(frame, op)
           : word == OP_CAPTURE ? run_capture(frame, op)
           : word == OP_CATCH   ? run_catch(frame, op)
                                : run_look(frame, pc);
}

HOT bool
take_shortcut(Frame *frame, const StepOp *step)
{
    const void *op = step;
    switch ((uint8_t)step->word) {
        case OP_LOAD_ATTRIBUTE:
            return quick_load_attribute(frame, op);
        case OP_STORE_ATTRIBUTE:
            return quick_store_attribute(frame, op);
        case OP_LOAD_ITEM:
            return quick_load_item(frame, op);
        case OP_STORE_ITEM:
            return quick_store_item(frame, op);
        case OP_OPERATE:
            return quick_operate(frame, op);
        case OP_TEST:
            return quick_test(frame, op);
        case OP_NEXT:
            return quick_next(frame, op);
        case OP_CALL:
            return quick_call(frame, op);
        case OP_RETURN:
            return quick_return(frame, op);
    }
    return false;
}

HOT void
begin_step(Frame *frame, const StepOp *op)
{
    Step *step = &frame->step;
    step->flags = op->word >> FLAG_SHIFT;
    step->unfinished = step->flags & CATCHING;
    step->feeds_back = false;
    step->reads = 0;
    step->site = site_at(frame, op->site);
    step->result = &frame->registers[op->result];
    if (!take_shortcut(frame, op)) {
        run_step(frame, op);
    }
}

HOT const uint32_t *
open_segment(Header *segment)
{
    segment->has_run = true;
    return AFTER(segment);
}

/* Run what is left of the last block, and then a segment. A step ends its segment. */
HOT void
run(Frame *frame, Header *segment)
{
    Header *tail = frame->tail, *next = tail ? segment : NULL;
    frame->tail = segment->tail ? (Header *)(frame->words + segment->tail) : NULL;
    for (const uint32_t *pc = open_segment(tail ? tail : segment);;) {
        const uint32_t *end = IS_DEBUG_BUILD ? checked_end(frame->routine, pc) : NULL;
        if (*pc >= OP_STEP) {
            begin_step(frame, (const StepOp *)pc);
            return;
        }
        if (*pc != OP_END) {
            pc = run_plain(frame, pc);
            ASSERT(pc == end);
        }
        else if (next) {
            pc = open_segment(next);
            next = NULL;
        }
        else {
            return;
        }
    }
}

static COLD void
run_late(Frame *frame, const uint32_t *pc, const uint32_t *limit)
{
    while (pc != limit && *pc != OP_END) {
        pc = run_plain(frame, pc);
    }
}

/* An instruction with no probe of its own may still raise: a name is unbound, or a signal arrives at a jump. Then the
 * last step succeeded, and the operations between it and that instruction are still to be run. */
static COLD void
catch_up(Frame *frame, PyObject *traceback)
{
    uint32_t *words = frame->words, *table = words + words[0];
    if (!traceback || !PyTraceBack_Check(traceback)) {
        return;
    }
    PyTracebackObject *entry = (PyTracebackObject *)traceback;
    if (entry->tb_frame != PyEval_GetFrame() || frame->step.flags & RERAISING) {
        return;
    }
    for (Failure *row = (Failure *)(table + 1); row < (Failure *)(table + 1) + table[0]; row++) {
        if ((int)row->offset == entry->tb_lasti) {
            Header *segment = row->segment ? (Header *)(words + row->segment) : NULL;
            if (frame->step.unfinished) {
                step_finish(&frame->step);
            }
            if (frame->tail && frame->tail != segment) {
                run_late(frame, open_segment(frame->tail), NULL);
            }
            if (segment) {
                run_late(frame, AFTER(segment), words + row->place);
            }
            frame->step.bare = node_of(site_at(frame, row->site), frame->step.firm, 0, 0, 0, 0);
            row->has_raised = true;
            return;
        }
    }
}

static COLD void
handle(Frame *frame, PyObject *error)
{
    catch_up(frame, PyExceptionInstance_Check(error) ? ((PyBaseExceptionObject *)error)->traceback : NULL);
    frame_failure(frame);
}

/* Do what has to come before a probe, and return whether the probe is to run. */
static OUT_OF_LINE bool
get_ready(Frame *frame)
{
    if (graph->is_due && !python->asking && !frame->inert && !graph->failed) {
        drain();
    }
    return !frame->inert && !graph->failed && (frame->thread || frame_resume(frame));
}

/* `-frame` */
static PyObject *
probe(Frame *frame)
{
    if ((frame->thread && !graph->is_due && !graph->failed) || get_ready(frame)) {
        uint32_t place = frame->probes[activation_offset(&frame->activation) / PROBE_SPACING];
        Header *segment = (Header *)(frame->words + place);
        if (place && segment->exception) {
            handle(frame, operand(frame, segment->exception));
        }
        if (frame->step.unfinished) {
            step_finish(&frame->step);
        }
        if (place) {
            run(frame, segment);
        }
    }
    return python->error && raise_asking_error() ? NULL : Py_NewRef(Py_None);
}

/* A frame that dies while it runs is being unwound by an exception. */
static COLD void
unwind(Frame *frame)
{
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    catch_up(frame, traceback);
    PyErr_Restore(type, error, traceback);
    frame_deliver(frame, capture_raised(frame_failure(frame)), NULL);
}

static void
frame_dealloc(Frame *frame)
{
    if (frame->thread && !graph->failed) {
        unwind(frame);
    }
    frame_free(frame);
}

PyTypeObject Frame_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing.engine._native.Frame",
    .tp_basicsize = sizeof(Frame),
    .tp_dealloc = (destructor)frame_dealloc,
    .tp_as_number = &(PyNumberMethods){.nb_negative = (unaryfunc)probe},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
};
