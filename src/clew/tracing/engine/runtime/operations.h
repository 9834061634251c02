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

/* Borrowed from the interpreter's frame. Only a call's callee and receiver can be NULL. */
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

/* steps.c and looks.c. The second returns the next operation. */
void run_step(Frame *frame, const StepOp *op);
const uint32_t *run_look(Frame *frame, const uint32_t *pc);

HOT Node
read_global(const Frame *frame, Key key)
{
    Shadow *globals = shadow_find(frame->activation.globals);
    Node slot = key_slot(globals, key);
    return slot ? slot : node_join(key_read(globals, key), key_slot(shadow_find(python->builtins), key));
}
