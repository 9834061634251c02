/* Calls. The callee is traced, or has a model, or stands before one that is or has. */
#pragma once

#include "semantics/step.h"

/* There is room before `objects` and `nodes` for the receivers of bound methods. */
#define RECEIVERS 4
typedef struct {
    PyObject **objects;
    Node *nodes;
    Py_ssize_t positional, count;
    PyObject **names;
} Arguments;

static inline void
arguments_prepend(Arguments *arguments, PyObject *receiver)
{
    *--arguments->objects = receiver;
    *--arguments->nodes = 0; /* the callable's node covers it */
    arguments->positional++;
    arguments->count++;
}

/* calls.c */
void call(Step *step, Dependences *deps, PyObject *callable, Arguments *arguments);
void call_star(Step *step, Dependences *deps, PyObject *callable, PyObject *positional, PyObject *keywords);
void bind_arguments(Binding *binding, PyObject *function, const Arguments *arguments, Node call);

/* callbacks.c */
bool call_partial(Step *step, Dependences *deps, PyObject *partial, const Arguments *arguments);
Effect call_as_callback(Step *step, Dependences *deps, PyObject *function);
void call_default_factory(Step *step, Dependences *deps, PyObject *dict);
void thread_deliver(Node node);
