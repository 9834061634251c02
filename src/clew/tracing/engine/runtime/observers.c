#include "runtime/observers.h"
#include "semantics/reach.h"

#define LONGEST_TEXT 200
#define WORDS_PER_SECRET 32

bool
observers_open(PyObject *wanted_hits)
{
    size_t count = (size_t)PyTuple_GET_SIZE(wanted_hits);
    if (!reserve(&observers->watchpoints, &observers->watchpoint_capacity, count, sizeof(Watchpoint))) {
        return PyErr_NoMemory();
    }
    observers->watchpoint_count = count;
    for (size_t i = 0; i < count; i++) {
        observers->watchpoints[i] = (Watchpoint){.wanted = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(wanted_hits, i))};
    }
    Py_XSETREF(observers->secrets, PyList_New(0));
    return !PyErr_Occurred();
}

void
observers_visit(NodeVisitor visit)
{
    for (size_t i = 0; i < observers->watchpoint_count; i++) {
        visit(&observers->watchpoints[i].node);
    }
}

/* NULL in code that an earlier run instrumented. */
static Watchpoint *
watchpoint_at(uint32_t index)
{
    return index < observers->watchpoint_count ? &observers->watchpoints[index] : NULL;
}

/* A loop's first lap belongs to the execution that evaluated its iterable. */
void
watch_hit(uint32_t watchpoint, Hit *hit, bool is_lap)
{
    Watchpoint *watched = watchpoint_at(watchpoint);
    hit->number = !watched || (is_lap && hit->is_fresh) ? hit->number : ++watched->count;
    hit->is_fresh = !is_lap;
}

void
watch_value(uint32_t watchpoint, const Hit *hit, Node node, PyObject *object)
{
    Watchpoint *watched = watchpoint_at(watchpoint);
    if (watched && hit->number && (watched->wanted ? hit->number == watched->wanted : hit->number >= watched->found)) {
        DEPENDENCES(deps);
        depend(&deps, node);
        reach(NULL, &deps, object, ALL);
        depend(&deps, watched->found == hit->number ? watched->node : 0);
        watched->node = dependences_join(&deps);
        watched->found = hit->number;
    }
}

Node
watch_seed(uint32_t watchpoint, const Hit *hit)
{
    Watchpoint *watched = watchpoint_at(watchpoint);
    if (!watched || (watched->wanted && hit->number != watched->wanted)) {
        return 0;
    }
    watched->found = hit->number;
    return node_new(SEED_SITE, 0, NULL, 0);
}

/* Values count toward the memory for the graph. */
static void
charge(size_t bytes)
{
    graph->limit -= (uint32_t)LESSER(graph->limit, bytes / sizeof(Node));
}

static size_t
size_of(PyObject *value)
{
    return PyUnicode_Check(value) ? 64 + (size_t)PyUnicode_GET_LENGTH(value) * PyUnicode_KIND(value) : 32;
}

/* A library may have read a secret out of a file, and the program may never use its key by name. */
static void
search_for_secrets(PyObject *value)
{
    if ((PyDict_Check(value) || PyList_CheckExact(value)) && !shadow_find(value)) {
        shadow_of(value);
        Py_XDECREF(ask(python->secrets_in, &value, 1));
    }
}

void
capture_value(Node node, PyObject *value, bool search)
{
    if (graph->folded) {
        return;
    }
    bool is_small = PyUnicode_CheckExact(value) ? PyUnicode_GET_LENGTH(value) <= LONGEST_TEXT
                    : PyLong_CheckExact(value)  ? key_of(value) != 0
                                                : is_scalar(value);
    size_t count = observers->captured_count;
    bool is_newest = node && (!count || node > observers->captured[count - 1].node);
    if (is_small && is_newest &&
        graph_reserve(&observers->captured, &observers->captured_capacity, count + 1, sizeof(Captured))) {
        bool is_shared = Py_REFCNT(value) > 7 || (count && observers->captured[count - 1].value == value);
        observers->captured[observers->captured_count++] = (Captured){node, Py_NewRef(value)};
        charge(sizeof(Captured) + (is_shared ? 0 : size_of(value)));
    }
    else if (search) {
        search_for_secrets(value);
    }
}

/* What is made from a number, a module or a class is no secret for that. */
void
capture_secret(Node node, PyObject *value, PyObject *name)
{
    bool is_text = PyUnicode_CheckExact(value);
    if (graph->folded || (is_scalar(value) && !is_text) || PyModule_Check(value) || PyType_Check(value)) {
        return;
    }
    int collecting = PyGC_Disable();
    PyObject *entry = Py_BuildValue("IOO", node, is_text ? value : Py_None, name);
    if (!entry || PyList_Append(observers->secrets, entry) < 0) {
        PyErr_Clear();
        graph_fail();
    }
    Py_XDECREF(entry);
    if (collecting) {
        PyGC_Enable();
    }
    charge(WORDS_PER_SECRET * sizeof(Node) + size_of(value));
}

void
captured_forget(void)
{
    while (observers->captured_count) {
        Py_DECREF(observers->captured[--observers->captured_count].value);
    }
    free(observers->captured);
    observers->captured = NULL;
    observers->captured_capacity = 0;
    if (observers->secrets) {
        PyList_SetSlice(observers->secrets, 0, PY_SSIZE_T_MAX, NULL);
    }
}
