/* Routines, and the frames in which they run. */
#pragma once

#include "port/activation.h"
#include "semantics/calls.h"
#include "semantics/operators.h"
#include "runtime/schema.h"

typedef struct Frame Frame;

/* A summary that is ready to run. */
typedef struct {
    Signature signature;
    uint32_t *words, *probes; /* the second is the end of the first */
    PyObject *objects;        /* a tuple */
    Key *keys;                /* of `objects` */
    Layout layout;
    PyObject *original; /* the code before it was instrumented */
    bool was_entered, is_listed;
    Frame *spare;
} Routine;

typedef struct {
    Frame *top;
} Thread;

/* Which execution of a watched line a frame is in. */
typedef struct {
    uint64_t number;
    bool is_fresh; /* it has yet to begin a lap */
} Hit;

/* The state of one call. It lives at the bottom of that call's operand stack, and owns none of its objects. */
struct Frame {
    PyObject_HEAD
    Routine *routine;
    Frame *older, *newer; /* among all frames */
    Thread *thread;       /* while it runs */
    Frame *caller;
    uint32_t tail;          /* the place of the rest of the block, which the next probe runs */
    const StepOp *deferred; /* the running step, if it has made no node and `step` is still an earlier one's */
    PyObject *namespace;
    Shadow *mailbox;        /* of a coroutine that a library drives */
    Shadow *rest, *options; /* *args and **kwargs, until the objects are seen */
    Shadow *gathered;       /* the namespace of the last class body or module that a GATHERING step ran */
    const Routine *sole;    /* where all that has come back to the step came from, if from one place */
    bool inert;
    bool is_direct;    /* it is running for the step that bound its arguments */
    int untraced_runs; /* how many modules or texts its step is running as one piece */

    Node entry;    /* what called it */
    Node guard;    /* what everything from here on depends on: resumptions, and callees that did not raise */
    Node escaping; /* the part of that which its caller depends on too */
    Step step;

    /* These outlive a call, when the memory is used again. */
    Activation activation; /* good while it runs */
    uint32_t *words;       /* these five are the routine's */
    const uint32_t *probes;
    PyObject **objects;
    const Key *keys;
    Site first_site;
    Arguments arguments; /* room for those of a call */
    Cursor *cursors;
    Hit *hits;
    Node registers[];
};

typedef struct {
    Frame *newest;
    Thread *main_thread, spare_thread;
    Binding expected;  /* for the next call from outside all traced code */
    Node outcome;      /* of the last such call */
    Routine **entered; /* since Python last asked */
    size_t entered_count, entered_capacity;
    uint64_t begun[OPERATION_COUNT], in_full[OPERATION_COUNT]; /* counters: operations, and steps with no shortcut */
} Frames;

extern Frames *const frames;

Thread *this_thread(void);
PyObject *frame_enter(Routine *routine);
bool frame_resume(Frame *frame);
void frame_yield(Frame *frame);
bool follows_libraries(const Signature *callee);
Node frames_read_locals(PyObject *python_frame);
void frame_receive(Frame *frame, Node node, const Routine *from);
void frame_deliver(Frame *frame, Node node, PyObject *object);
void frame_return(Frame *frame, PyObject *object, Node guards);
Node frame_failure(Frame *frame);
void frame_free(Frame *frame);
void frames_visit(NodeVisitor visit);
void frames_stop(void);
PyObject *frames_take_entered(void);
