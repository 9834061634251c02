#include "runtime/observers.h"
#include "semantics/reach.h"

bool
observers_open(PyObject *wanted)
{
    size_t count = (size_t)PyTuple_GET_SIZE(wanted);
    if (!reserve(&observers->watchpoints, &observers->watchpoint_capacity, count, sizeof(Watchpoint))) {
        return PyErr_NoMemory();
    }
    observers->watchpoint_count = count;
    for (size_t i = 0; i < count; i++) {
        unsigned long long hit;
        int has_condition;
        if (!PyArg_Parse(PyTuple_GET_ITEM(wanted, i), "(Kp)", &hit, &has_condition)) {
            return false;
        }
        observers->watchpoints[i] = (Watchpoint){.wanted = hit, .has_condition = has_condition};
    }
    return true;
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

/* The condition is asked once in each execution, when the first value is at hand. It may itself run the line. */
static bool
meets_condition(uint32_t index, const Hit *hit, PyObject *object)
{
    Watchpoint *watched = watchpoint_at(index);
    if (watched->has_condition && watched->judged != hit->number && !python->asking) {
        PyObject *number = PyLong_FromUnsignedLong(index);
        PyObject *answer = number ? ask(python->holds, (PyObject *[]){number, object}, 2) : NULL;
        watched->judged = hit->number;
        watched->holds = answer == Py_True;
        Py_XDECREF(number);
        Py_XDECREF(answer);
    }
    return !watched->has_condition || (watched->holds && watched->judged == hit->number);
}

void
watch_value(uint32_t watchpoint, const Hit *hit, Node node, PyObject *object)
{
    Watchpoint *watched = watchpoint_at(watchpoint);
    if (watched && hit->number && (watched->wanted ? hit->number == watched->wanted : hit->number >= watched->found) &&
        meets_condition(watchpoint, hit, object)) {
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
