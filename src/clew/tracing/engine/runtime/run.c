/* Probes, and the interpreter of summaries. */
#include "runtime/operations.h"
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
    COUNT(frames->begun[word]);
    if (word == OP_NODE || word == OP_BRANCH) { /* a branch begins as a node does */
        pc = run_node(frame, op);
        return word == OP_NODE ? pc : decide(frame, list_at(pc), frame->registers[((BranchOp *)op)->result]);
    }
    return word == OP_GLOBAL    ? run_global(frame, op)
           : word == OP_CAPTURE ? run_capture(frame, op)
           : word == OP_ENTER   ? run_enter(frame, op)
           : word == OP_CATCH   ? run_catch(frame, op)
                                : run_look(frame, pc);
}

HOT const uint32_t *
open_segment(const Frame *frame, uint32_t place)
{
    Header *segment = (Header *)(frame->words + place);
    segment->has_run = true;
    return AFTER(segment);
}

/* Return the step or the END that it stops at. */
HOT const uint32_t *
run_to_step(Frame *frame, const uint32_t *pc)
{
    for (;;) {
        const uint32_t *end = IS_DEBUG_BUILD ? checked_end(frame->routine, pc) : NULL;
        if (*pc == OP_END || *pc >= OP_STEP) {
            return pc;
        }
        pc = run_plain(frame, pc);
        ASSERT(pc == end);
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
    commit_deferred(frame);
    if (!traceback || !PyTraceBack_Check(traceback)) {
        return;
    }
    PyTracebackObject *entry = (PyTracebackObject *)traceback;
    if (entry->tb_frame != PyEval_GetFrame() || frame->step.flags & RERAISING) {
        return;
    }
    for (Failure *row = (Failure *)(table + 1); row < (Failure *)(table + 1) + table[0]; row++) {
        if ((int)row->offset == entry->tb_lasti) {
            if (frame->step.unfinished) {
                step_finish(&frame->step);
            }
            if (frame->tail && frame->tail != row->segment) {
                run_late(frame, open_segment(frame, frame->tail), NULL);
            }
            if (row->segment) {
                run_late(frame, AFTER((Header *)(words + row->segment)), words + row->place);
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

/* Finish the last step, run what is left of its block, and then run a segment. A step ends its segment. */
static OUT_OF_LINE PyObject *
run_segment(Frame *frame, uint32_t place)
{
    const Header *segment = (Header *)(frame->words + place);
    if (segment->exception) {
        handle(frame, operand(frame, segment->exception));
    }
    if (frame->step.unfinished) {
        step_finish(&frame->step);
    }
    frame->deferred = NULL;
    if (frame->tail) {
        run_to_step(frame, open_segment(frame, frame->tail));
    }
    frame->tail = segment->tail;
    const uint32_t *pc = open_segment(frame, place);
    pc = run_to_step(frame, *pc == OP_ENTER ? run_enter(frame, (const EnterOp *)pc) : pc);
    if (*pc != OP_END) {
        return begin_step(frame, (const StepOp *)pc);
    }
    frame->step.result = &frame->registers[SCRATCH]; /* what a signal handler returns is nobody's result */
    return end_probe();
}

HOT uint32_t
place_of_probe(const Frame *frame)
{
    return frame->probes[activation_offset(&frame->activation) / PROBE_SPACING];
}

static OUT_OF_LINE PyObject *
get_ready(Frame *frame)
{
    if (graph->is_due && !python->asking && !frame->inert && !graph->failed) {
        drain();
    }
    bool is_ready = !frame->inert && !graph->failed && (frame->thread || frame_resume(frame));
    return is_ready && place_of_probe(frame) ? run_segment(frame, place_of_probe(frame)) : end_probe();
}

/* `-frame`. Most segments are only a step, with nothing left over from the one before. */
static PyObject *
probe(Frame *frame)
{
    uint32_t place;
    if (!frame->thread || graph->is_due || graph->failed || !(place = place_of_probe(frame))) {
        return get_ready(frame);
    }
    Header *segment = (Header *)(frame->words + place);
    if (IS_DEBUG_BUILD || (frame->tail | frame->step.unfinished) || *AFTER(segment) < OP_STEP) {
        return run_segment(frame, place);
    }
    frame->tail = segment->tail;
    return begin_step(frame, (const StepOp *)open_segment(frame, place));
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
