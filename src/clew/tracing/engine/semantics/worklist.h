/* The objects that a walk has yet to visit, and those that it has. Each is held until the walk ends. */
#pragma once

#include "semantics/step.h"

#define SMALL 16

/* Effects that only a walk uses. */
enum {
    ONLY_ITERATORS = 1 << 24, /* what `zip` keeps in a tuple, and not its last result */
    THROUGH_TUPLES = 1 << 25,
    NESTED = 1 << 26,  /* not the argument itself */
    HELD = 1 << 27,    /* an item of a container */
    RESUMED = 1 << 28, /* behind an iterator that has been advanced before */
};

typedef struct {
    PyObject *object;
    Effect effect;
} Visit;

typedef struct {
    Step *step;
    Dependences *deps;
    Visit *queue;
    size_t count, capacity;
    uint32_t *index; /* of the queue, once that is not small */
    size_t index_size, steps;
    int budget;
    Effect effect; /* for the references being added */
    bool cut, in_debt;
    PyObject *root, *holder; /* the second is whose references are being added */
    Shadow *account;
    size_t earlier_touches;
    bool changeable; /* some container holds an object that could change */
    int callbacks;
    PyObject *source; /* of the last READER, which a wrapper around that may refer to as well */
    uint64_t filter;  /* a bit for each object in the queue, which spares most searches of a small one */
    Visit small[SMALL];
} Walk;

void walk_open(Walk *walk, Step *step, Dependences *deps, PyObject *root);
void walk_close(Walk *walk);
void add_one(Walk *walk, PyObject *object, Effect effect);
void add_references(Walk *walk, PyObject *object, Effect effect);
