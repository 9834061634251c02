/* The queue of a breadth-first walk over the references that the collector sees, and what a walk may cost.
 *
 * A call may be given a large object at every turn of a loop and look at little of it, so long walks are charged to an
 * account that the object keeps. While that is in debt, a walk stops early and depends on what the last whole one
 * found. The slice then lists an assumption.
 */
#include "semantics/worklist.h"

/* A walk that need not be as long as the call's own work, or is inside a library's object, gets this many steps. */
#define BUDGET 2000
#define LONG_WALK 256
/* An account starts with this many steps, and with a number of walks of any length. Each walk adds ALLOWANCE. */
#define ALLOWANCE 32
#define SAVINGS (1 << 23)
#define FREE_WALKS 16
/* A touch holds memory until its step ends, and that may be waiting. */
#define STEPS_PER_TOUCH 16

/* An account is a shadow of no object. Its `base` is what the last whole walk found. */
#define SPENT(account) ((account)->first)
#define WALKS(account) ((account)->length)

void
walk_open(Walk *walk, Step *step, Dependences *deps, PyObject *root)
{
    clear_small(walk, offsetof(Walk, small));
    walk->step = step;
    walk->deps = deps;
    walk->root = walk->holder = root;
    walk->earlier_touches = step ? step->touch_count : 0;
    walk->queue = walk->small;
    walk->capacity = SMALL;
    walk->budget = reading->is_exact ? 100 * BUDGET : BUDGET;
}

/* The root may be new each time, with the same large object inside it or the last root behind it. */
static void
find_account(Walk *walk)
{
    Shadow *account = NULL;
    for (size_t i = 0; !account && i <= walk->count; i++) {
        Shadow *shadow = shadow_find(i ? walk->queue[i - 1].object : walk->root);
        account = shadow ? shadow->account : NULL;
    }
    walk->account = account = account ? shadow_held(account) : shadow_new();
    Shadow *keepers[] = {shadow_of(walk->root), shadow_of(walk->holder)};
    for (size_t i = 0; i < COUNT_OF(keepers); i++) {
        keepers[i]->account = keepers[i]->account ? keepers[i]->account : shadow_held(account);
    }
    SPENT(account) = GREATER(SPENT(account) - ALLOWANCE, 0);
    walk->in_debt = ++WALKS(account) >= FREE_WALKS && SPENT(account) > SAVINGS;
}

static void
charge_account(Walk *walk)
{
    if (walk->in_debt) {
        depend(walk->deps, walk->account->base);
    }
    else {
        size_t touches = walk->step->touch_count - LESSER(walk->earlier_touches, walk->step->touch_count);
        SPENT(walk->account) += (Py_ssize_t)(walk->steps + STEPS_PER_TOUCH * touches);
        walk->account->base = dependences_join(walk->deps);
    }
    shadow_release(walk->account);
}

void
walk_close(Walk *walk)
{
    if (walk->account) {
        charge_account(walk);
    }
    for (size_t i = 0; i < walk->count; i++) {
        Py_DECREF(walk->queue[i].object);
    }
    if (walk->index) {
        free(walk->queue);
        free(walk->index);
    }
}

static inline uint64_t
spread_address(PyObject *object)
{
    return (uintptr_t)object * UINT64_C(0x9E3779B97F4A7C15);
}

static uint32_t *
find(const Walk *walk, Visit visit)
{
    for (uint64_t i = spread_address(visit.object) >> 32;; i++) {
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

static bool
has_account(PyObject *object)
{
    Shadow *shadow = shadow_find(object);
    return shadow && shadow->account;
}

/* A `visitproc`, so it must not ask Python anything. */
static int
add(PyObject *object, void *context)
{
    Walk *walk = context;
    Visit visit = {object, walk->effect};
    bool is_long = ++walk->steps == LONG_WALK || (walk->steps == SMALL && has_account(walk->root));
    if (is_long && !walk->account && walk->step && !(visit.effect & WHOLE)) {
        find_account(walk);
    }
    if (walk->in_debt || (visit.effect & BOUNDED && --walk->budget < 0)) {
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
    uint64_t bit = (uint64_t)1 << (spread_address(object) >> 58);
    for (size_t i = 0; !walk->index && walk->filter & bit && i < walk->count; i++) {
        if (walk->queue[i].object == object && walk->queue[i].effect == visit.effect) {
            return 0;
        }
    }
    walk->filter |= bit;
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
    walk->holder = object;
    if (PyObject_IS_GC(object)) {
        Py_TYPE(object)->tp_traverse(object, add, walk);
    }
}
