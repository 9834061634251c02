/* A heap, or a long list inside an iterator, may be read at every turn of a loop. If none of its items can change,
 * one reading can be kept in its shadow, which then stands for them all until something is stored there.
 *
 * Such a shadow has one node, as both `base` and `moved`. Any write makes the two differ, or adds a slot or a shape.
 */
#include "semantics/frozen.h"
#include "semantics/step.h"

#define FROZEN UINT8_MAX
#define DEEPEST_TUPLE 8
#define INCOME 2000
#define SAVINGS (1 << 22)

typedef struct {
    Dependences *deps;
    PyObject *stranger; /* of a kind that Python has yet to tell */
    int depth;
    Py_ssize_t steps;
} Scan;

/* A `visitproc` that stops at the first object whose value could change. */
static int
find_changeable(PyObject *object, void *context)
{
    Scan *scan = context;
    scan->steps++;
    Kind kind = is_scalar(object) || PyType_Check(object) ? KIND_ATOM : known_kind(object);
    if (kind == KIND_TUPLE && scan->depth < DEEPEST_TUPLE) {
        depend(scan->deps, shadow_contents(shadow_find(object)));
        scan->depth++;
        int found = Py_TYPE(object)->tp_traverse(object, find_changeable, scan);
        scan->depth--;
        return found;
    }
    scan->stranger = kind == KIND_UNKNOWN ? object : NULL;
    return kind != KIND_ATOM && !is_opaque(kind);
}

static bool
scan_all(Scan *scan, PyObject *object, traverseproc traverse)
{
    while (traverse(object, find_changeable, scan)) {
        PyObject *stranger = Py_XNewRef(scan->stranger);
        bool learned = stranger && kind_of(stranger) == known_kind(stranger);
        Py_XDECREF(stranger);
        if (!learned) {
            return false;
        }
        scan->stranger = NULL;
    }
    return true;
}

static int
traverse_itself(PyObject *object, visitproc visit, void *context)
{
    return visit(object, context);
}

/* Whether its value is fixed. If so, it has been read. */
bool
is_frozen(Dependences *deps, PyObject *object)
{
    return scan_all(&(Scan){.deps = deps}, object, traverse_itself);
}

/* `node` must depend on all that the container holds. */
void
container_frozen_by(Shadow *shadow, Node node)
{
    shadow_reset(shadow, node);
    shadow->moved = node;
    shadow->depth = FROZEN;
}

static bool
is_summarised(const Shadow *shadow, Py_ssize_t size)
{
    return shadow && shadow->depth == FROZEN && shadow->base == shadow->moved && !shadow->capacity && !shadow->shape &&
           (shadow->length == size || shadow->length == UNKNOWN_LENGTH);
}

/* Whether the shadow of a list, tuple, dict or set now stands for its whole value. Each request earns some steps, so a
 * long container that keeps changing is not scanned each time. */
bool
container_freeze(PyObject *container)
{
    reading->spent = GREATER(reading->spent - INCOME, 0);
    Py_ssize_t size = container_size(container);
    if (!is_summarised(shadow_find(container), size)) {
        DEPENDENCES(deps);
        Scan scan = {.deps = &deps};
        bool frozen = size <= SAVINGS - reading->spent && scan_all(&scan, container, Py_TYPE(container)->tp_traverse);
        reading->spent += scan.steps;
        if (!frozen) {
            return false;
        }
        depend(&deps, shadow_contents(shadow_find(container)));
        container_frozen_by(shadow_of(container), dependences_join(&deps));
    }
    shadow_of(container)->length = size;
    return true;
}
