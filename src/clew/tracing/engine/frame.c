/* How one call is linked to another.
 *
 * A caller that can see its callee prepares the callee's frame, argument by argument. Any other callee, such as a sort
 * key, a property or a resumed generator, links itself to the step that its thread's top frame is running.
 */
#include "engine.h"

static Frame *newest;

Thread *
this_thread(void)
{
    /* Never freed: a daemon thread's frames may outlive it. */
    static _Thread_local Thread *thread;
    static Thread spare;
    if (!thread && !(thread = calloc(1, sizeof *thread))) {
        graph_fail();
        return &spare;
    }
    return thread;
}

Frame *
frame_new(Program *program)
{
    size_t registers = (program->registers + 1) / 2 * 2 * sizeof(Node);
    Frame *frame = program->spare;
    if (frame) {
        program->spare = frame->older;
    }
    else {
        size_t operands = (RECEIVERS + program->operands) * sizeof(PyObject *);
        if (!(frame = calloc(1, sizeof(Frame) + registers + operands + program->cursors * sizeof(Cursor)))) {
            graph_fail();
            return NULL;
        }
        frame->operands = (PyObject **)((char *)frame->registers + registers) + RECEIVERS;
        frame->cursors = (Cursor *)(frame->operands + program->operands);
    }
    memset(frame, 0, offsetof(Frame, touches));
    memset(frame->registers, 0, registers);
    PyObject_Init((PyObject *)frame, &Frame_Type);
    frame->program = (Program *)Py_NewRef(program);
    frame->inert = !engine.running;
    if ((frame->older = newest)) {
        newest->newer = frame;
    }
    return newest = frame;
}

static void
push(Frame *frame, Thread *thread)
{
    Frame *caller = frame->caller = thread->top;
    frame->thread = thread;
    frame->protected = caller && may_be_caught(caller);
    thread->top = frame;
}

void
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
    }
}

/* Why untraced code is running this frame now. */
static Node
cause(const Frame *frame)
{
    const Frame *caller = frame->caller;
    if (!caller) {
        return 0;
    }
    DEPENDENCES(deps);
    depend(&deps, caller->last);
    if (caller->feeds_back || caller->sole != frame->program) {
        depend(&deps, caller->incoming);
    }
    depend(&deps, shadow_contents(caller->made));
    return dependences_join(&deps);
}

static void
link_indirectly(Frame *frame)
{
    Program *program = frame->program;
    Shadow *mailbox = shadow_find((PyObject *)program);
    Node handed = mailbox ? mailbox->shape : 0;
    if (!handed && !frame->caller && frame->thread != engine.main_thread) {
        handed = shadow_contents(shadow_find(engine.spawned));
    }
    frame->entry = node_join(node_join(cause(frame), handed), mailbox ? mailbox->base : 0);
    uint32_t stars = (uint32_t)(!!(program->flags & STAR) + !!(program->flags & STAR_STAR));
    for (uint32_t i = 0; i < program->positional + program->keyword_only + stars; i++) {
        frame->registers[FIRST_LOCAL + i] = frame->entry;
    }
}

PyObject *
frame_enter(Program *program)
{
    Thread *thread = this_thread();
    Frame **prepared = thread->top ? &thread->top->prepared : &engine.expected;
    bool direct = *prepared && (*prepared)->program == program;
    Frame *frame = direct ? *prepared : frame_new(program);
    if (!frame) {
        return PyDict_New(); /* takes probes, and does nothing with them */
    }
    if (direct) {
        *prepared = NULL;
    }
    if (!frame->inert) {
        push(frame, thread);
        if (!direct) {
            link_indirectly(frame);
        }
        frame->control = frame->firm = frame->entry;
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
        mailbox->references++;
        frame->mailbox = mailbox;
    }
    Py_XDECREF(coroutine);
}

void
frame_resume(Frame *frame)
{
    push(frame, this_thread());
    Node resumer = cause(frame);
    bool awaited = frame->caller && frame->caller->flags & AWAITING;
    if (frame->program->flags & COROUTINE && !awaited && !frame->guard) {
        find_mailbox(frame);
        resumer = node_join(resumer, frame->mailbox ? frame->mailbox->shape : 0);
    }
    frame->guard = node_join(frame->guard, resumer);
    frame->control = frame->firm = node_join(frame->control, frame->guard);
    frame->incoming = resumer;
    frame->unfinished = true;
}

/* Hand a value, or an exception, to whatever is waiting for it. */
void
frame_deliver(Frame *frame, Node node, PyObject *object)
{
    bool in_thread = !frame->caller && frame->thread != engine.main_thread;
    Effect reads = frame->caller && !frame->mailbox ? frame->caller->reads : in_thread ? VALUE | BOUNDED : 0;
    if (object && reads && !is_scalar(object)) {
        DEPENDENCES(deps);
        depend(&deps, node);
        reach(frame->caller, &deps, object, reads);
        node = dependences_join(&deps);
    }
    Frame *caller = frame->caller;
    if (frame->mailbox) {
        shadow_extend(frame->mailbox, node);
    }
    else if (caller) {
        caller->sole = !caller->incoming || caller->sole == frame->program ? frame->program : NULL;
        caller->incoming = node_join(caller->incoming, node);
        caller->unfinished = true;
    }
    else if (in_thread) {
        thread_deliver(node);
    }
    else {
        engine.outcome = node;
    }
}

/* What follows a call depends on the guards that the call passed, if a handler is ready for their exceptions or the
 * call is a statement of its own. Otherwise they reach only what uses the call's value. */
static void
pass_guards(Frame *caller, Node guards)
{
    bool caught_here = caller->flags & CATCHING;
    if (caught_here || caller->protected || caller->flags & DISCARDED) {
        bool plain = caller->control == caller->firm;
        caller->firm = node_join(caller->firm, guards);
        caller->control = plain ? caller->firm : node_join(caller->control, guards);
        if (!caught_here) {
            caller->guard = node_join(caller->guard, guards);
            caller->escaping = node_join(caller->escaping, guards);
        }
    }
}

void
frame_return(Frame *frame, PyObject *object, Node guards)
{
    uint32_t flags = frame->program->flags;
    if (!(flags & SILENT)) {
        frame_deliver(frame, frame->last, object);
    }
    Frame *caller = frame->caller;
    if (caller && flags & CLASS_BODY && frame->namespace) {
        shadow_release(caller->made);
        (caller->made = shadow_of(frame->namespace))->references++;
    }
    if (caller && !frame->namespace && !frame->mailbox && (guards || frame->escaping)) {
        pass_guards(caller, node_join(guards, frame->escaping));
    }
    frame_suspend(frame);
}

/* The running step raised. */
Node
frame_failure(Frame *frame)
{
    frame->flags = 0;
    if (frame->unfinished) {
        step_finish(frame);
    }
    frame->tail = NULL;
    return frame->bare;
}

static void
stop(Frame *frame)
{
    frame->inert = true;
    frame_suspend(frame);
    step_release(frame);
    Shadow **held[] = {&frame->mailbox, &frame->rest, &frame->options, &frame->made};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(held); i++) {
        if (*held[i]) {
            shadow_release(*held[i]);
            *held[i] = NULL;
        }
    }
}

/* A frame that dies while it runs is being unwound by an exception. */
static void
frame_dealloc(Frame *frame)
{
    if (frame->thread && !graph.failed) {
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        frame_catch_up(frame, traceback);
        PyErr_Restore(type, error, traceback);
        frame_deliver(frame, frame_failure(frame), NULL);
    }
    stop(frame);
    *(frame->newer ? &frame->newer->older : &newest) = frame->older;
    if (frame->older) {
        frame->older->newer = frame->newer;
    }
    Program *program = frame->program;
    frame->older = program->spare;
    program->spare = frame;
    Py_DECREF(program);
}

void
frames_visit(NodeVisitor visit)
{
    for (Frame *frame = newest; frame; frame = frame->older) {
        if (frame->inert) {
            continue;
        }
        Node *nodes[] = {&frame->entry,    &frame->control, &frame->firm, &frame->guard,
                         &frame->escaping, &frame->last,    &frame->bare, &frame->incoming};
        for (size_t i = 0; i < Py_ARRAY_LENGTH(nodes); i++) {
            visit(nodes[i]);
        }
        for (uint32_t i = 0; i < frame->program->registers; i++) {
            visit(&frame->registers[i]);
        }
    }
}

void
frames_stop(void)
{
    Py_CLEAR(engine.expected);
    for (Frame *frame = newest; frame; frame = frame->older) {
        stop(frame);
    }
}

PyTypeObject Frame_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing._engine.Frame",
    .tp_basicsize = sizeof(Frame),
    .tp_dealloc = (destructor)frame_dealloc,
    .tp_as_mapping = &(PyMappingMethods){.mp_ass_subscript = (objobjargproc)frame_probe},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
};
