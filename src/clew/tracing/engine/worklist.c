/* The queue of a breadth-first walk over the references that the collector sees. */
#include "worklist.h"

#include <stddef.h>

/* A walk that need not be as long as the call's own work, or is inside a library's object, gets this many steps. */
#define BUDGET 2000

void
walk_open(Walk *walk, Frame *frame, Dependences *deps)
{
    memset(walk, 0, offsetof(Walk, small));
    walk->frame = frame;
    walk->deps = deps;
    walk->queue = walk->small;
    walk->capacity = SMALL;
    walk->budget = engine.exact ? 100 * BUDGET : BUDGET;
}

void
walk_close(Walk *walk)
{
    for (size_t i = 0; i < walk->count; i++) {
        Py_DECREF(walk->queue[i].object);
    }
    if (walk->index) {
        free(walk->queue);
        free(walk->index);
    }
}

static uint32_t *
find(const Walk *walk, Visit visit)
{
    for (Key i = key_mix((uintptr_t)visit.object, 0);; i++) {
        uint32_t *entry = &walk->index[i & (walk->index_size - 1)];
        const Visit *other = &walk->queue[*entry ? *entry - 1 : 0];
        if (!*entry || (other->object == visit.object && other->effect == visit.effect)) {
            return entry;
        }
    }
}

static bool
grow(Walk *walk)
{
    size_t capacity = 4 * walk->capacity;
    Visit *queue = malloc(capacity * sizeof *queue);
    uint32_t *index = calloc(2 * capacity, sizeof *index);
    if (!queue || !index) {
        free(queue);
        free(index);
        graph_fail();
        return false;
    }
    memcpy(queue, walk->queue, walk->count * sizeof *queue);
    if (walk->index) {
        free(walk->queue);
        free(walk->index);
    }
    walk->queue = queue;
    walk->capacity = capacity;
    walk->index = index;
    walk->index_size = 2 * capacity;
    for (uint32_t i = 0; i < walk->count; i++) {
        *find(walk, queue[i]) = i + 1;
    }
    return true;
}

/* A `visitproc`, so it must not ask Python anything. */
static int
add(PyObject *object, void *context)
{
    Walk *walk = context;
    Visit visit = {object, walk->effect};
    walk->steps++;
    if (visit.effect & BOUNDED && --walk->budget < 0) {
        return walk->cut = true;
    }
    if (is_scalar(object) || (visit.effect & NESTED && PyType_Check(object)) || known_kind(object) == KIND_ATOM) {
        return 0;
    }
    if (walk->count == walk->capacity && !grow(walk)) {
        return 1;
    }
    if (walk->index) {
        uint32_t *entry = find(walk, visit);
        if (*entry) {
            return 0;
        }
        *entry = (uint32_t)walk->count + 1;
    }
    for (size_t i = 0; !walk->index && i < walk->count; i++) {
        if (walk->queue[i].object == object && walk->queue[i].effect == visit.effect) {
            return 0;
        }
    }
    Py_INCREF(object);
    walk->queue[walk->count++] = visit;
    return 0;
}

void
add_one(Walk *walk, PyObject *object, Effect effect)
{
    walk->effect = effect;
    if (object) {
        add(object, walk);
    }
}

void
add_references(Walk *walk, PyObject *object, Effect effect)
{
    walk->effect = (effect & ~(Effect)(CHANGE | EACH)) | NESTED;
    if (PyObject_IS_GC(object)) {
        Py_TYPE(object)->tp_traverse(object, add, walk);
    }
}
