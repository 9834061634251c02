/* How one call is linked to another.
 *
 * A caller that can see its callee binds the arguments for it, one by one. Any other callee, such as a sort
 * key, a property or a resumed generator, links itself to the step that its thread's top frame is running.
 */
#include "runtime/operations.h"
#include "semantics/calls.h"
#include "semantics/reach.h"
#include "runtime/types.h"

Thread *
this_thread(void)
{
    /* Never freed: a daemon thread's frames may outlive it. */
    static THREAD_LOCAL Thread *thread;
    if (!thread && !(thread = calloc(1, sizeof *thread))) {
        graph_fail();
        return &frames->spare_thread;
    }
    return thread;
}

static Frame *
frame_allocate(const Routine *routine)
{
    const Layout *layout = &routine->layout;
    size_t arguments = RECEIVERS + layout->arguments, nodes = (layout->registers + arguments + 1) / 2 * 2;
    Frame *frame = calloc(1, sizeof(Frame) + nodes * sizeof(Node) + arguments * sizeof(PyObject *) +
                                 layout->cursors * sizeof(Cursor) + layout->watches * sizeof(Hit));
    if (frame) {
        Py_SET_TYPE((PyObject *)frame, &Frame_Type);
        frame->words = routine->words;
        frame->probes = routine->probes;
        frame->objects = PySequence_Fast_ITEMS(routine->objects);
        frame->keys = routine->keys;
        frame->first_site = routine->signature.first_site;
        frame->arguments.nodes = frame->registers + layout->registers + RECEIVERS;
        frame->arguments.objects = (PyObject **)(frame->registers + nodes) + RECEIVERS;
        frame->cursors = (Cursor *)(frame->arguments.objects + layout->arguments);
        frame->hits = (Hit *)(frame->cursors + layout->cursors);
        frame->step.signature = &routine->signature;
        frame->step.registers = frame->registers;
    }
    return frame;
}

static Frame *
frame_new(Routine *routine)
{
    Frame *frame = routine->spare;
    if (frame) {
        routine->spare = frame->older;
    }
    else if (!(frame = frame_allocate(routine))) {
        graph_fail();
        return NULL;
    }
    clear_small(&frame->newer, offsetof(Frame, step.touches) - offsetof(Frame, newer));
    memset(frame->registers, 0, routine->layout.registers * sizeof(Node));
    if (routine->layout.watches) {
        memset(frame->hits, 0, routine->layout.watches * sizeof(Hit));
    }
    Py_SET_REFCNT((PyObject *)frame, 1);
    frame->routine = (Routine *)Py_NewRef(routine);
    frame->step.result = &frame->registers[SCRATCH]; /* traced code may come back to it before its first step */
    if ((frame->older = frames->newest)) {
        frames->newest->newer = frame;
    }
    return frames->newest = frame;
}

/* So that finding which lines have run costs no more than they did. */
static void
list_as_entered(Routine *routine)
{
    if (graph_reserve(&frames->entered, &frames->entered_capacity, frames->entered_count + 1, sizeof routine)) {
        frames->entered[frames->entered_count++] = (Routine *)Py_NewRef(routine);
        routine->is_listed = true;
    }
}

PyObject *
frames_take_entered(void)
{
    PyObject *entered = PyList_New(0);
    while (entered && frames->entered_count) {
        Routine *routine = frames->entered[--frames->entered_count];
        routine->is_listed = false;
        if (PyList_Append(entered, (PyObject *)routine) < 0) {
            Py_CLEAR(entered);
        }
        Py_DECREF(routine);
    }
    for (Frame *frame = frames->newest; frame; frame = frame->older) {
        if (frame->thread && !frame->routine->is_listed) {
            list_as_entered(frame->routine);
        }
    }
    return entered;
}

static void
push(Frame *frame, Thread *thread)
{
    Frame *caller = frame->caller = thread->top;
    if (caller) {
        commit_deferred(caller);
    }
    frame->thread = thread;
    frame->step.protected = caller && may_be_caught(&caller->step);
    frame->step.origin = !caller ? frame->step.origin : caller->step.site ? caller->step.site : caller->step.origin;
    thread->top = frame;
    if (!frame->routine->is_listed) {
        list_as_entered(frame->routine);
    }
}

static void
frame_suspend(Frame *frame)
{
    if (frame->thread) {
        Frame **link = &frame->thread->top; /* only greenlets leave from the middle */
        while (*link != frame) {
            link = &(*link)->caller;
        }
        *link = frame->caller;
        frame->thread = NULL;
        frame->caller = NULL;
        frame->is_direct = false;
    }
}

/* What comes of a yield does not depend on the value that it gave. */
void
frame_yield(Frame *frame)
{
    frame->step.bare = frame->step.firm;
    frame->step.last = frame->step.control;
    frame_suspend(frame);
}

/* Why untraced code is running this frame now. */
static Node
cause(const Frame *frame)
{
    const Frame *caller = frame->caller;
    if (!caller) {
        return 0;
    }
    bool feeds_back = caller->step.feeds_back || caller->sole != frame->routine;
    Node node = node_join(caller->step.last, feeds_back ? caller->step.incoming : 0);
    return caller->gathered ? node_join(node, shadow_contents(caller->gathered)) : node;
}

static void
link_indirectly(Frame *frame)
{
    Routine *routine = frame->routine;
    Shadow *mailbox = shadow_find((PyObject *)routine);
    Node handed = mailbox ? mailbox->shape : 0;
    if (!handed && !frame->caller && frame->thread != frames->main_thread) {
        handed = shadow_contents(shadow_find(python->spawned));
    }
    frame->entry = node_join(node_join(cause(frame), handed), mailbox ? mailbox->base : 0);
    for (uint32_t i = 0; i < routine->signature.parameters; i++) {
        frame->registers[FIRST_LOCAL + i] = frame->entry;
    }
}

static void
link_directly(Frame *frame, Binding *binding)
{
    frame->entry = binding->entry;
    frame->is_direct = true;
    for (uint32_t i = 0; i < binding->callee->parameters; i++) {
        frame->registers[FIRST_LOCAL + i] = binding->parameters[i];
    }
    frame->rest = binding->rest;
    frame->options = binding->options;
    binding->rest = binding->options = NULL;
    binding->callee = NULL;
}

/* Whether a call of a library's function is one that the program's values can depend on. Those of clew itself and of a
 * test runner are not, and an import is followed as one step. `callee` is NULL if it is yet to be instrumented. */
bool
follows_libraries(const Signature *callee)
{
    Thread *thread = this_thread();
    if (!python->running || is_asking_here()) {
        return false;
    }
    if (thread->top) {
        return !thread->top->untraced_runs;
    }
    Shadow *mailbox = callee ? shadow_find((PyObject *)callee) : NULL;
    return thread != frames->main_thread || (mailbox && mailbox->shape) ||
           (callee && frames->expected.callee == callee);
}

/* False if a library has given the routine to other instructions, or the program has got hold of it. */
HOT bool
find_activation(Frame *frame)
{
    return activation_find(&frame->activation, (PyObject *)frame->routine, frame->routine->signature.code_size);
}

PyObject *
frame_enter(Routine *routine)
{
    Frame *frame = frame_new(routine);
    routine->was_entered = true;
    if (!frame) {
        return PyLong_FromLong(0); /* takes probes, and does nothing with them */
    }
    frame->inert =
        !(frame->first_site ? python->running : follows_libraries(&routine->signature)) || !find_activation(frame);
    if (!frame->inert) {
        Thread *thread = this_thread();
        Binding *binding = thread->top ? &thread->top->step.binding : &frames->expected;
        push(frame, thread);
        binding->callee == &routine->signature ? link_directly(frame, binding) : link_indirectly(frame);
        frame->step.control = frame->step.firm = frame->entry;
    }
    return (PyObject *)frame;
}

/* A task's coroutine is run by the event loop, but it depends on what scheduled it and answers to what awaits it. */
static void
find_mailbox(Frame *frame)
{
    PyFrameObject *running = PyEval_GetFrame();
    PyObject *coroutine = running ? PyFrame_GetGenerator(running) : NULL;
    Shadow *mailbox = coroutine ? shadow_find(coroutine) : NULL;
    if (mailbox && mailbox->shape) {
        frame->mailbox = shadow_held(mailbox);
    }
    Py_XDECREF(coroutine);
}

bool
frame_resume(Frame *frame)
{
    size_t bottom = (size_t)PyTuple_GET_SIZE(frame->routine->signature.variables);
    if (!find_activation(frame) || activation_slot(&frame->activation, bottom) != (PyObject *)frame) {
        return false;
    }
    push(frame, this_thread());
    Node resumer = cause(frame);
    bool awaited = frame->caller && frame->caller->step.flags & AWAITING;
    if (frame->routine->signature.flags & COROUTINE && !awaited && !frame->guard) {
        find_mailbox(frame);
        resumer = node_join(resumer, frame->mailbox ? frame->mailbox->shape : 0);
    }
    Step *step = &frame->step;
    frame->guard = node_join(frame->guard, resumer);
    step->control = step->firm = node_join(step->control, frame->guard);
    if (step->flags & DISCARDED && !step->unfinished) { /* only an exception that is thrown in will want its node */
        step->last = step->bare = step->control;
    }
    else {
        step->incoming = resumer;
        step->unfinished = true;
    }
    return true;
}

/* Something has come back to the frame's step. */
void
frame_receive(Frame *frame, Node node, const Routine *from)
{
    frame->sole = !frame->step.incoming || frame->sole == from ? from : NULL;
    frame->step.incoming = node_join(frame->step.incoming, node);
    frame->step.unfinished = true;
}

/* Hand a value, or an exception, to whatever is waiting for it. */
void
frame_deliver(Frame *frame, Node node, PyObject *object)
{
    bool in_thread = !frame->caller && frame->thread != frames->main_thread;
    Effect reads = frame->caller && !frame->mailbox ? frame->caller->step.reads : in_thread ? VALUE | BOUNDED : 0;
    if (object && reads && !is_scalar(object)) {
        DEPENDENCES(deps);
        depend(&deps, node);
        reach(frame->caller ? &frame->caller->step : NULL, &deps, object, reads);
        node = dependences_join(&deps);
    }
    Frame *caller = frame->caller;
    if (frame->mailbox) {
        shadow_extend(frame->mailbox, node);
    }
    else if (caller) {
        frame_receive(caller, node, frame->routine);
    }
    else if (in_thread) {
        thread_deliver(node);
    }
    else {
        frames->outcome = node;
    }
}

/* What follows a call depends on the guards that the call passed, if a handler is ready for their exceptions or the
 * call is a statement of its own. Otherwise they reach only what uses the call's value. */
static void
pass_guards(Frame *caller, Node guards)
{
    bool caught_here = caller->step.flags & CATCHING;
    if (caught_here || caller->step.protected || caller->step.flags & DISCARDED) {
        bool plain = caller->step.control == caller->step.firm;
        caller->step.firm = node_join(caller->step.firm, guards);
        caller->step.control = plain ? caller->step.firm : node_join(caller->step.control, guards);
        if (!caught_here) {
            caller->guard = node_join(caller->guard, guards);
            caller->escaping = node_join(caller->escaping, guards);
        }
    }
}

/* Whether the call needs no node for its end. All that its callee does depends on its beginning by control, which is as
 * good as by data once both are folded into one set. */
HOT bool
is_whole_answer(const Frame *frame)
{
    const Step *call = frame->is_direct && frame->caller ? &frame->caller->step : NULL;
    return call && graph->recalls && graph->control_mask && !call->incoming && !call->reads && step_is_plain(call);
}

void
frame_return(Frame *frame, PyObject *object, Node guards)
{
    uint32_t flags = frame->routine->signature.flags;
    Frame *caller = frame->caller;
    if (is_whole_answer(frame)) {
        Step *call = &caller->step;
        *call->result = call->last = call->bare = flags & SILENT ? call->last : frame->step.last;
        call->unfinished = false;
    }
    else if (!(flags & SILENT)) {
        frame_deliver(frame, frame->step.last, object);
    }
    if (flags & HIDDEN && !frame->step.protected) { /* most of a library's functions check their arguments */
        guards = 0;
    }
    if (caller && caller->step.flags & GATHERING && frame->namespace) {
        shadow_release(caller->gathered);
        caller->gathered = shadow_held(shadow_of(frame->namespace));
    }
    if (caller && !frame->namespace && !frame->mailbox && (guards || frame->escaping)) {
        pass_guards(caller, node_join(guards, frame->escaping));
    }
    frame_suspend(frame);
}

/* The variables of the calls on this thread's stack that a frame object may stand for. */
Node
frames_read_locals(PyObject *python_frame)
{
    PyObject *code = PyFrame_Check(python_frame) ? (PyObject *)PyFrame_GetCode((PyFrameObject *)python_frame) : NULL;
    Signature *signature = code ? signature_of_code(code) : NULL;
    DEPENDENCES(deps);
    for (Frame *frame = this_thread()->top; frame && signature; frame = frame->caller) {
        for (Py_ssize_t i = 0; frame->step.signature == signature && i < PyTuple_GET_SIZE(signature->variables); i++) {
            depend(&deps, frame->registers[FIRST_LOCAL + i]);
        }
    }
    Py_XDECREF(code);
    return dependences_join(&deps);
}

/* The running step raised. */
Node
frame_failure(Frame *frame)
{
    frame->step.flags = 0;
    if (frame->step.unfinished) {
        step_finish(&frame->step);
    }
    shadow_release(frame->step.copy); /* there is no result to give it to */
    frame->step.copy = NULL;
    frame->tail = 0;
    return frame->step.bare;
}

static OUT_OF_LINE void
release(Frame *frame)
{
    step_release(&frame->step);
    Shadow **held[] = {&frame->mailbox, &frame->rest, &frame->options, &frame->gathered, &frame->step.copy};
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        shadow_release(*held[i]);
        *held[i] = NULL;
    }
}

HOT void
stop(Frame *frame)
{
    frame->inert = true;
    frame_suspend(frame);
    if (frame->step.unfinished || frame->mailbox || frame->rest || frame->options || frame->gathered ||
        frame->step.copy) {
        release(frame);
    }
}

/* The memory is kept for the routine's next call. */
void
frame_free(Frame *frame)
{
    stop(frame);
    *(frame->newer ? &frame->newer->older : &frames->newest) = frame->older;
    if (frame->older) {
        frame->older->newer = frame->newer;
    }
    Routine *routine = frame->routine;
    frame->older = routine->spare;
    routine->spare = frame;
    Py_DECREF(routine);
}

void
frames_visit(NodeVisitor visit)
{
    binding_visit(&frames->expected, visit);
    visit(&frames->outcome);
    for (Frame *frame = frames->newest; frame; frame = frame->older) {
        if (frame->inert) {
            continue;
        }
        visit(&frame->entry);
        visit(&frame->guard);
        visit(&frame->escaping);
        step_visit(&frame->step, visit);
        for (uint32_t i = 0; i < frame->routine->layout.registers; i++) {
            visit(&frame->registers[i]);
        }
    }
}

static COLD void
print_counters(void)
{
    fprintf(stderr, "%-16s %12s %12s\n", "operation", "runs", "in full");
    for (int i = 0; i < OPERATION_COUNT; i++) {
        if (frames->begun[i]) {
            fprintf(stderr, "%-16s %12" PRIu64 " %12" PRIu64 "\n", NAME_OF[i], frames->begun[i], frames->in_full[i]);
        }
    }
    fprintf(stderr, "%" PRIu64 " nodes, of which %" PRIu64 " were not known\n", graph->asked, graph->made);
}

void
frames_stop(void)
{
    if (IS_COUNTING_BUILD) {
        print_counters();
    }
    binding_release(&frames->expected);
    for (Frame *frame = frames->newest; frame; frame = frame->older) {
        stop(frame);
    }
}
