/* A heap or a sorted list takes a few comparisons to change, so it must not take a reading of every item. */
#include "semantics/frozen.h"
#include "semantics/models.h"
#include "semantics/reach.h"

#define MOST_VISITS 200

static bool
compares_as_sequence(PyObject *object)
{
    richcmpfunc compare = Py_TYPE(object)->tp_richcompare;
    return (PyTuple_Check(object) && compare == PyTuple_Type.tp_richcompare) ||
           (PyList_Check(object) && compare == PyList_Type.tp_richcompare);
}

typedef enum { LEFT = 1, RIGHT = 2, EITHER = 3 } Side;

/* Which is the lesser, if their leading scalars decide that. Comparing those runs none of the program's code. */
static Side
lesser(PyObject *left, PyObject *right)
{
    bool sequences = compares_as_sequence(left) && compares_as_sequence(right);
    for (Py_ssize_t i = 0; sequences && i < LESSER(Py_SIZE(left), Py_SIZE(right)); i++) {
        PyObject *a = PySequence_Fast_GET_ITEM(left, i), *b = PySequence_Fast_GET_ITEM(right, i);
        if (!is_scalar(a) || !is_scalar(b) || a == Py_None || b == Py_None ||
            PyUnicode_Check(a) != PyUnicode_Check(b)) {
            break;
        }
        if (!PyObject_RichCompareBool(a, b, Py_EQ)) {
            return PyObject_RichCompareBool(a, b, Py_LT) ? LEFT : RIGHT;
        }
    }
    return EITHER;
}

/* Read the entries that `heapq` may compare: the ancestors of the last place, and both children at each step down the
 * path of lesser children. Reading may let another thread run, so each index is checked as it is used. */
static bool
read_compared(Step *step, Dependences *deps, PyObject *heap)
{
    Py_ssize_t size = PyList_GET_SIZE(heap), places[MOST_VISITS + 4], count = 0;
    for (Py_ssize_t place = size; place; places[count++] = place) {
        place = (place - 1) / 2;
    }
    places[count++] = size - 1;
    /* A queue of the places that the path may go through. A pop first removes the last entry. */
    Py_ssize_t path[MOST_VISITS] = {0}, length = 1;
    for (Py_ssize_t i = 0; i < length && 2 * path[i] + 1 < size; i++) {
        Py_ssize_t left = 2 * path[i] + 1, right = left + 1;
        if (count + 2 > MOST_VISITS) {
            return false;
        }
        Side side = right < size - 1 ? lesser(PyList_GET_ITEM(heap, left), PyList_GET_ITEM(heap, right)) : EITHER;
        for (Py_ssize_t child = left; child <= right; child++) {
            places[count++] = child;
            if (side & (child == left ? LEFT : RIGHT)) {
                path[length++] = child;
            }
        }
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        if (0 <= places[i] && places[i] < PyList_GET_SIZE(heap)) {
            PyObject *entry = Py_NewRef(PyList_GET_ITEM(heap, places[i]));
            reach(step, deps, entry, VALUE | BOUNDED);
            Py_DECREF(entry);
        }
    }
    return true;
}

/* `arguments` are the list and perhaps a new item. Only a min-heap's comparisons can be foretold. */
bool
sift(Step *step, Dependences *deps, const Arguments *arguments, bool is_heap)
{
    PyObject *list = arguments->objects[0], *item = arguments->count > 1 ? arguments->objects[1] : Py_None;
    if (!PyList_Check(list)) {
        return false;
    }
    bool frozen = is_frozen(deps, item) && container_freeze(list);
    if (!frozen && !(is_heap && read_compared(step, deps, list))) {
        return false;
    }
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        depend(deps, arguments->nodes[i]);
    }
    reach(step, deps, item, frozen ? 0 : VALUE | BOUNDED);
    reach(step, deps, list, ITEMS | CHANGE);
    Node node = step_commit(step, deps);
    if (frozen) {
        container_frozen_by(shadow_of(list), node);
    }
    step->reads = VALUE;
    return true;
}
