/* How the fields of a summary's operations are read. summary/schema.py has their layout. */
#pragma once

#include "runtime/frame.h"

typedef struct {
    uint32_t count;
    const uint32_t *at;
} List;

/* The words after an operation's structure: its first list, or the next operation. */
#define AFTER(op) ((const uint32_t *)((op) + 1))
#define EACH_WORD(word, list) for (const uint32_t *word = (list).at; word < (list).at + (list).count; word++)

HOT List
list_at(const uint32_t *words)
{
    return (List){words[0], words + 1};
}

HOT const uint32_t *
list_end(List list)
{
    return list.at + list.count;
}

/* Borrowed from the interpreter's frame. A call's callee or receiver can be NULL, and so can a variable. */
HOT PyObject *
operand(const Frame *frame, uint32_t word)
{
    return word ? activation_slot(&frame->activation, (size_t)word - 1) : Py_None;
}

HOT PyObject *
object_at(const Frame *frame, uint32_t index)
{
    return frame->objects[index];
}

HOT Site
site_at(const Frame *frame, uint32_t number)
{
    return number ? frame->first_site + number : JOIN_SITE;
}

HOT Node
node_on(const Frame *frame, Site site, Node control, const uint32_t on[INPUT_COUNT])
{
    const Node *registers = frame->registers;
    return node_of(site, control, registers[on[0]], registers[on[1]], registers[on[2]], registers[on[3]]);
}

/* Where a call has room for a receiver, whichever slot is not NULL comes first. */
HOT PyObject *
callee_of(const Frame *frame, const CallOp *op, PyObject **receiver)
{
    PyObject *first = operand(frame, op->callee), *second = op->receiver ? operand(frame, op->receiver) : NULL;
    *receiver = first ? second : NULL;
    return first ? first : second;
}

HOT void
open_step(Frame *frame, const StepOp *op)
{
    Step *step = &frame->step;
    uint32_t flags = step->flags = op->word >> FLAG_SHIFT;
    frame->deferred = NULL;
    step->unfinished = flags & CATCHING;
    step->feeds_back = false;
    step->reads = 0;
    step->site = site_at(frame, op->site);
    step->result = &frame->registers[op->result];
}

/* Open a step that touches nothing, and make its node. Beside its inputs, it reads these two. */
HOT Node
commit(Frame *frame, const StepOp *op, Node one, Node other)
{
    const Node *registers = frame->registers;
    if (op->on[2] != NOTHING) {
        Node third = registers[op->on[2]], fourth = registers[op->on[3]];
        other = one | other ? node_made(JOIN_SITE, 0, fourth, one, other, 0) : fourth;
        one = third;
    }
    open_step(frame, op);
    return step_commit_on(&frame->step, registers[op->on[0]], registers[op->on[1]], one, other);
}

/* A deferred step gets its node after all if it raises, or if it calls traced code. */
HOT void
commit_deferred(Frame *frame)
{
    if (frame->deferred) {
        commit(frame, frame->deferred, frame->registers[frame->deferred->result], 0);
    }
}

static COLD PyObject *
raise_or_none(void)
{
    return raise_asking_error() ? NULL : Py_NewRef(Py_None);
}

/* What a probe returns to the interpreter. */
HOT PyObject *
end_probe(void)
{
    return python->error ? raise_or_none() : Py_NewRef(Py_None);
}

/* shortcuts.c, steps.c and looks.c. The first ends the probe, and the last returns the next operation. */
PyObject *begin_step(Frame *frame, const StepOp *op);
void run_step(Frame *frame, const StepOp *op);
const uint32_t *run_look(Frame *frame, const uint32_t *pc);

HOT Node
read_global(const Frame *frame, Key key)
{
    Shadow *globals = shadow_find(frame->activation.globals);
    Node slot = key_slot(globals, key);
    return slot ? slot : node_join(key_read(globals, key), key_slot(shadow_find(python->builtins), key));
}
