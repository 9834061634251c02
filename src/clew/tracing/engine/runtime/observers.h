/* What observers' operations gather of the executions of watched lines. */
#pragma once

#include "runtime/frame.h"

typedef struct {
    uint64_t wanted; /* one hit, or 0 for the last, or for all if the slice is forward */
    uint64_t count, found;
    Node node;
    bool has_condition, holds;
    uint64_t judged; /* the hit at which the condition was last asked */
} Watchpoint;

typedef struct {
    Watchpoint *watchpoints;
    size_t watchpoint_count, watchpoint_capacity;
} Observers;

extern Observers *const observers;

bool observers_open(PyObject *wanted);
void observers_visit(NodeVisitor visit);
void watch_hit(uint32_t watchpoint, Hit *hit, bool is_lap);
void watch_value(uint32_t watchpoint, const Hit *hit, Node node, PyObject *object);
Node watch_seed(uint32_t watchpoint, const Hit *hit);
