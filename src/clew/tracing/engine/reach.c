/* Read or change what an object holds, by a breadth-first walk over the references that the collector sees. */
#include "engine.h"

/* A walk that need not be as long as the call's own work, or is inside a library's object, gets this many steps. */
#define BUDGET 2000
#define SMALL 16
#define SHORT_PIPE 200

enum {
    ONLY_ITERATORS = 1 << 17, /* what `zip` keeps in a tuple, and not its last result */
    THROUGH_TUPLES = 1 << 18,
    NESTED = 1 << 19,
};
enum { UNREAD, SHORT, LONG_AND_FLAT, LONG_AND_NESTED };

typedef struct {
    PyObject *object;
    Effect effect;
} Visit;

typedef struct {
    Frame *frame;
    Dependences *deps;
    Visit *queue;
    size_t count, capacity;
    uint32_t *index; /* of the queue, once that is not small */
    size_t index_size, steps;
    int budget;
    Effect effect; /* for the references being added */
    bool cut;
    Visit small[SMALL];
} Walk;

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

static void
add_one(Walk *walk, PyObject *object, Effect effect)
{
    walk->effect = effect;
    if (object) {
        add(object, walk);
    }
}

static void
add_references(Walk *walk, PyObject *object, Effect effect)
{
    walk->effect = (effect & ~(Effect)CHANGE) | NESTED;
    if (PyObject_IS_GC(object)) {
        Py_TYPE(object)->tp_traverse(object, add, walk);
    }
}

static bool
reads(Effect effect, Effect level)
{
    return (effect & level) == level;
}

static void
read_shadow(Walk *walk, Shadow *shadow)
{
    depend(walk->deps, shadow && engine.exact ? shadow_contents_now(shadow) : shadow_contents(shadow));
}

static void
read_or_change(Walk *walk, PyObject *object, Effect effect)
{
    Effect touch = (effect & (CHANGE | WRECK) ? CHANGE : 0) | (effect & AGAIN);
    if (effect & SHAPE) {
        read_shadow(walk, shadow_find(object));
        touch |= touch ? AGAIN : 0;
    }
    if (touch && walk->frame) {
        step_touch(walk->frame, shadow_of(object), touch);
    }
}

static void
visit_container(Walk *walk, PyObject *object, Effect effect)
{
    if (reads(effect, ITEMS) || effect & (CHANGE | WRECK)) {
        read_or_change(walk, object, PyTuple_CheckExact(object) ? effect & ALL : effect & ~(Effect)AGAIN);
    }
    else if (effect & SHAPE) {
        shadow_read_shape(shadow_find(object), walk->deps);
    }
    if (reads(effect, VALUE) || effect & (WRECK | SEEPS)) {
        add_references(walk, object, effect);
    }
    else if (effect & THROUGH_TUPLES && PyTuple_CheckExact(object)) {
        add_references(walk, object, (effect & ~(Effect)THROUGH_TUPLES) | ONLY_ITERATORS);
    }
}

/* Whatever a library's object is asked, it may answer from anything inside it. Reading a stream moves it on. */
static void
visit_library(Walk *walk, PyObject *object, Effect effect)
{
    bool advances = reads(effect, ITEMS) && PyIter_Check(object) && !(effect & NESTED && effect & BOUNDED);
    if (advances || effect & SEEPS) {
        effect |= CHANGE;
    }
    if (advances && walk->frame) {
        walk->frame->feeds_back = true;
        walk->frame->reads |= VALUE;
    }
    read_or_change(walk, object, effect);
    add_references(walk, object, effect | BOUNDED | (effect & SHAPE ? VALUE : 0) | (effect & CHANGE ? SEEPS : 0));
}

/* An iterator refers to its own type as well as to its function. */
static int
find_callback(PyObject *object, void *found)
{
    bool makes_iterators = PyType_Check(object) && ((PyTypeObject *)object)->tp_iter == PyObject_SelfIter;
    if (PyCallable_Check(object) && !makes_iterators) {
        *(PyObject **)found = object;
    }
    return 0;
}

/* `map`, `filter` and `chain` look inside their items, unless a traced function does that for them. One step of a
 * long pipe cannot afford to read everything again, so the first step's read has to do. */
static void
visit_pipe(Walk *walk, PyObject *pipe, Effect effect)
{
    PyObject *function = NULL;
    Py_TYPE(pipe)->tp_traverse(pipe, find_callback, &function);
    Effect inner = function ? call_as_callback(walk->frame, walk->deps, function) : VALUE;
    uint8_t depth = shadow_of(pipe)->depth;
    if (walk->frame) {
        walk->frame->reads |= inner & (ALL | BOUNDED);
    }
    if (depth == LONG_AND_NESTED) {
        depend(walk->deps, assume(walk->frame ? walk->frame->site : 0, engine.cut_off));
    }
    if (inner && depth == UNREAD) {
        shadow_of(pipe)->depth = SHORT;
    }
    add_references(walk, pipe, effect | THROUGH_TUPLES | (depth > SHORT ? 0 : inner));
}

static Program *
program_of_generator(PyObject *generator)
{
#if PY_VERSION_HEX < 0x030C0000
    return program_of_code((PyObject *)((PyGenObject *)generator)->gi_code);
#else
    PyObject *code = (PyObject *)PyGen_GetCode((PyGenObject *)generator);
    Py_DECREF(code);
    return program_of_code(code);
#endif
}

static void
visit_generator(Walk *walk, PyObject *generator, Effect effect)
{
    if (!program_of_generator(generator)) {
        visit_library(walk, generator, effect);
    }
    else if (PyCoro_CheckExact(generator) && effect & SHAPE) {
        read_shadow(walk, shadow_find(generator));
        if (effect & KEEPS || shadow_find(generator)) {
            step_touch(walk->frame, shadow_of(generator), AGAIN | (effect & KEEPS));
        }
    }
    else if (reads(effect, ITEMS) && walk->frame) {
        /* Its frame accounts for what it yields. The shadow is only for finding that others have used it up. */
        Shadow *used = shadow_of(generator);
        depend(walk->deps, used->shape);
        step_touch(walk->frame, used, KEEPS);
    }
}

static void
visit_function(Walk *walk, PyObject *function, Effect effect)
{
    Program *program = program_of(function);
    if (!(effect & SHAPE)) {
        return;
    }
    if (!program) {
        read_shadow(walk, shadow_find(PyFunction_GET_GLOBALS(function)));
        add_one(walk, PyFunction_GET_CLOSURE(function), effect | VALUE | BOUNDED | NESTED);
    }
    else if (effect & KEEPS) {
        step_touch(walk->frame, shadow_of((PyObject *)program), KEEPS);
    }
    if (reads(effect, ALL) || !program) {
        read_or_change(walk, function, effect & ALL);
    }
}

static void
visit(Walk *walk, PyObject *object, Effect effect)
{
    Kind kind = kind_of(object);
    if (effect & ONLY_ITERATORS && !PyIter_Check(object)) {
        return;
    }
    effect &= ~(Effect)ONLY_ITERATORS;
    Effect advance = reads(effect, ITEMS) && PyIter_Check(object) ? ITEMS | CHANGE : effect & ALL;
    switch (kind) {
        case KIND_LIST:
        case KIND_TUPLE:
        case KIND_DICT:
        case KIND_DEFAULT_DICT:
        case KIND_SET:
            visit_container(walk, object, effect);
            break;
        case KIND_OWN:
        case KIND_THREAD_LOCAL: /* a library gets at its value only through its traced methods */
            if (reads(effect, ALL) || effect & (CHANGE | WRECK)) {
                read_or_change(walk, object, effect & ~(Effect)AGAIN);
                add_references(walk, object, effect);
            }
            break;
        case KIND_ALIAS:
            alias_of(object);
            visit_library(walk, object, effect | (effect & SHAPE && !Py_TYPE(object)->tp_as_buffer ? AGAIN : 0));
            break;
        case KIND_LIBRARY:
            visit_library(walk, object, effect);
            break;
        case KIND_SEALED:
            read_or_change(walk, object, effect & NESTED ? effect & ALL : effect);
            break;
        case KIND_CURSOR:
        case KIND_KEYS:
        case KIND_WRAPPER:
            read_or_change(walk, object, advance);
            effect &= ~(Effect)THROUGH_TUPLES;
            effect = kind == KIND_KEYS ? effect & SHAPE : kind == KIND_WRAPPER ? effect | THROUGH_TUPLES : effect;
            add_references(walk, object, effect);
            break;
        case KIND_PIPE:
            read_or_change(walk, object, advance);
            if (effect & SHAPE) {
                visit_pipe(walk, object, effect);
            }
            break;
        case KIND_RELAY:
            add_references(walk, object, effect);
            break;
        case KIND_GENERATOR:
            visit_generator(walk, object, effect);
            break;
        case KIND_FUNCTION:
            visit_function(walk, object, effect);
            break;
        case KIND_METHOD:
            add_one(walk, PyMethod_GET_FUNCTION(object), effect | NESTED);
            add_one(walk, program_of(object) ? NULL : PyMethod_GET_SELF(object), effect | NESTED);
            break;
        case KIND_BUILTIN:
            add_one(walk, PyCFunction_GET_SELF(object), effect | NESTED);
            break;
        case KIND_CLASS:
        case KIND_MODULE:
            if (!(effect & NESTED) && (reads(effect, ALL) || Py_TYPE(object)->tp_iter)) {
                read_shadow(walk, attributes_of(object, false));
            }
            break;
        case KIND_UNKNOWN:
        case KIND_ATOM:
            break;
    }
}

static int
note_reference(PyObject *object, void *list)
{
    PyObject **references = list;
    references[0] = references[1];
    references[1] = object;
    return 0;
}

/* For the built-in types whose layout is private. */
void
last_two_references(PyObject *object, PyObject *references[2])
{
    references[0] = references[1] = NULL;
    Py_TYPE(object)->tp_traverse(object, note_reference, references);
}

/* `frame` may be NULL, to read and change nothing. */
void
reach_object(Frame *frame, Dependences *deps, PyObject *object, Effect effect)
{
    Walk walk;
    walk.frame = frame;
    walk.deps = deps;
    walk.queue = walk.small;
    walk.count = walk.steps = 0;
    walk.capacity = SMALL;
    walk.index = NULL;
    walk.budget = engine.exact ? 100 * BUDGET : BUDGET;
    walk.cut = false;
    visit(&walk, object, effect);
    for (size_t i = 0; i < walk.count; i++) {
        visit(&walk, walk.queue[i].object, walk.queue[i].effect);
    }
    if (walk.cut) {
        depend(deps, assume(frame ? frame->site : 0, engine.cut_off));
    }
    for (size_t i = 0; i <= walk.count; i++) {
        PyObject *seen = i ? walk.queue[i - 1].object : object;
        Shadow *pipe = walk.steps > SHORT_PIPE ? shadow_find(seen) : NULL;
        if (pipe && pipe->depth == SHORT) {
            pipe->depth = walk.count > SMALL ? LONG_AND_NESTED : LONG_AND_FLAT;
        }
        if (i) {
            Py_DECREF(seen);
        }
    }
    if (walk.index) {
        free(walk.queue);
        free(walk.index);
    }
}
