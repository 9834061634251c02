/* A step is an instruction that may run other code. It begins at its probe and finishes at the next one. */
#pragma once

#include "semantics/signature.h"

/* A shadow that the step will CHANGE, add ITEMS to, hand over (KEEPS), or read AGAIN when it ends. */
typedef struct {
    Shadow *shadow;
    Effect effect;
} Touch;

/* The arguments of a call that is about to enter traced code. */
typedef struct {
    const Signature *callee; /* NULL if there is no such call */
    Node entry;
    Shadow *rest, *options; /* for *args and **kwargs */
    Node *parameters;
    size_t capacity;
} Binding;

typedef struct {
    Node control;   /* what decided that it runs */
    Node firm;      /* the same, without the steps of this block that merely did not raise */
    bool protected; /* a caller is ready to catch what it raises */

    bool unfinished, feeds_back, checks, rewatches;
    uint32_t flags, clock;
    Site site;
    Site origin;  /* in a library's code, the site of the user's step that led here */
    Shadow *copy; /* for the dict or table that it returns */
    Node *result;
    Effect reads;    /* how it reads what its callbacks return */
    Node last, bare; /* its node, under `control` and under `firm` */
    Node incoming;   /* what came back from traced code */
    Shadow *memo;
    Key memo_key;
    size_t touch_count;

    /* These outlive a call, when its frame is used again. */
    Touch *touches;
    size_t touch_capacity;
    Binding binding;
    const Signature *signature; /* of the code that it is in */
    Node *registers;
} Step;

/* What lasts from one step to the next. */
typedef struct {
    Node checked;     /* all that oracles have read */
    bool is_exact;    /* a criterion is being read, so no cost is spared */
    Py_ssize_t spent; /* on finding whether containers are frozen */
} Reading;

extern Reading *const reading;

void step_touch(Step *step, Shadow *shadow, Effect effect);
void step_apply_touches(Step *step, Node node, Effect which);
void step_remember(Step *step, Shadow *shadow, Key key);
/* Make the step's node, now that everything that it reads is known. */
Node step_commit(Step *step, const Dependences *deps);
Node step_guarded(const Step *step);
void step_finish_in_full(Step *step);
void step_release(Step *step);
void step_visit(Step *step, NodeVisitor visit);
void binding_release(Binding *binding);
void binding_visit(Binding *binding, NodeVisitor visit);

/* Whether it matters that the step may raise. */
static inline bool
may_be_caught(const Step *step)
{
    return step->protected || step->flags & CATCHING;
}

/* What could not be followed at a step, which may be NULL. */
static inline Node
step_assume(const Step *step, PyObject *reason)
{
    return assume(!step ? 0 : step->site ? step->site : step->origin, reason);
}

HOT Node
step_become(Step *step, Node bare)
{
    step->bare = bare;
    return *step->result = step->last = step->control == step->firm ? bare : step_guarded(step);
}

/* Make the node of a step that touches nothing, and reads these. */
HOT Node
step_commit_on(Step *step, Node a, Node b, Node c, Node d)
{
    return step_become(step, node_of(step->site, step->firm, a, b, c, d));
}

/* Whether all that is left to do at its end is to add what traced code has returned. */
HOT bool
step_is_plain(const Step *step)
{
    return !step->touch_count && !step->memo && !step->binding.callee && !step->checks && !step->rewatches &&
           !(step->flags & CATCHING) && step->bare == step->last;
}

HOT void
step_finish(Step *step)
{
    if (!step_is_plain(step)) {
        step_finish_in_full(step);
        return;
    }
    if (step->incoming) {
        *step->result = step->last = step->bare = node_of(step->site, 0, step->last, step->incoming, 0, 0);
        step->incoming = 0;
    }
    step->unfinished = false;
}

/* The step puts a value in a place. The place depends on the step alone, and what it holds on both. */
static inline Node
step_storing(Step *step, Node value)
{
    return value ? node_of(step->site, 0, step->last, value, 0, 0) : step->last;
}
