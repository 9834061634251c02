/* A `Mark` is Python's handle on a node. It stays good when the graph folds. */
#pragma once

#include "port/cpython.h"
#include "graph/graph.h"

typedef struct Mark {
    PyObject_HEAD
    Node node;
    struct Mark *older, *newer;
} Mark;

typedef struct {
    Mark *newest;
} Marks;

extern Marks *const marks;

PyObject *mark_new(Node node);
void marks_visit(NodeVisitor visit);
