/* What observers' operations gather: the executions of watched lines, values to show, and secrets. */
#pragma once

#include "runtime/frame.h"

typedef struct {
    uint64_t wanted; /* one hit, or 0 for the last, or for all if the slice is forward */
    uint64_t count, found;
    Node node;
} Watchpoint;

typedef struct {
    Node node;
    PyObject *value;
} Captured;

typedef struct {
    Watchpoint *watchpoints;
    size_t watchpoint_count, watchpoint_capacity;
    Captured *captured; /* in order of node */
    size_t captured_count, captured_capacity;
    PyObject *secrets; /* a list of nodes, each with its text or None, and its name */
} Observers;

extern Observers *const observers;

bool observers_open(PyObject *wanted_hits);
void observers_visit(NodeVisitor visit);
void watch_hit(uint32_t watchpoint, Hit *hit, bool is_lap);
void watch_value(uint32_t watchpoint, const Hit *hit, Node node, PyObject *object);
Node watch_seed(uint32_t watchpoint, const Hit *hit);
void capture_value(Node node, PyObject *value, bool search);
void capture_secret(Node node, PyObject *value, PyObject *name);
/* Values are of use only with the whole graph. */
void captured_forget(void);
