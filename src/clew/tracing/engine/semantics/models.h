/* Calls into untraced code, by their rows of the catalogue. */
#pragma once

#include "semantics/calls.h"

#define LAST_POSITION 3

typedef struct Model {
    PyObject_HEAD
    Special special;
    uint32_t flags;
    Effect itself, positional[LAST_POSITION + 1], keyword; /* the last positional effect repeats */
    bool is_pure;                                          /* it reads and changes nothing but its arguments */
    PyObject *keywords;                                    /* a dict of the effects that differ from `keyword` */
    PyObject *brief; /* the assumption as it is given for a call within a library */
    PyObject *home;  /* if the row is only a guess, what stands for its library's own state; or None */
    PyObject *accesses, *plan, *assumption; /* a tuple, and two that may be None */
} Model;

/* models.c */
void call_model(Step *step, Dependences *deps, Model *model, PyObject *callable, Arguments *arguments);
Effect model_apply(Step *step, Dependences *deps, const Model *model, PyObject *callable, Arguments *arguments,
                   PyObject **plan);

/* specials.c, heapq.c */
bool call_special(Step *step, Dependences *deps, Special special, PyObject *callable, Arguments *arguments);
bool sift(Step *step, Dependences *deps, const Arguments *arguments, bool is_heap);
