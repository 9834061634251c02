/* What it means to read or change an object is decided by its kind. */
#include "semantics/reach.h"
#include "semantics/attributes.h"
#include "semantics/classes.h"
#include "semantics/frozen.h"
#include "semantics/libraries.h"
#include "semantics/models.h"
#include "semantics/worklist.h"

#define SHORT_PIPE 200
#define LONG_CONTAINER 256
#define SMALL_NEST 100

enum { UNREAD, SHORT, LONG_AND_FLAT, LONG_AND_NESTED };

static bool
reads(Effect effect, Effect level)
{
    return (effect & level) == level;
}

static void
read_shadow(Walk *walk, Shadow *shadow)
{
    depend(walk->deps, shadow && reading->is_exact ? shadow_contents_now(shadow) : shadow_contents(shadow));
}

static void
read_or_change(Walk *walk, PyObject *object, Effect effect)
{
    Effect touch = (effect & (CHANGE | WRECK) ? CHANGE : 0) | (effect & AGAIN);
    if (effect & SHAPE) {
        read_shadow(walk, shadow_find(object));
        touch |= touch ? AGAIN : 0;
    }
    if (touch && walk->step) {
        step_touch(walk->step, shadow_of(object), touch);
    }
}

static void
visit_container(Walk *walk, PyObject *object, Kind kind, Effect effect)
{
    bool deep = effect & (WRECK | CHANGES_INSIDE);
    effect |= kind == KIND_DEFAULT_DICT && effect & LOOKS_UP && !(effect & NESTED) ? CHANGE : 0;
    if (is_keyed(kind) && effect & EACH && !deep && !reads(effect, ALL)) { /* each key was read as it was added */
        effect &= kind == KIND_SET ? ITEMS | CHANGE : SHAPE;
    }
    /* The call may look at only a few of the items, and may be made again for the next few. */
    bool partly = effect & (BOUNDED | RESUMED) && (reads(effect, VALUE) || effect & TWICE);
    bool frozen = partly && !reads(effect, ALL) && !(effect & (WRECK | FIELDS)) && kind != KIND_BOX && walk->step &&
                  container_size(object) > LONG_CONTAINER && container_freeze(object);
    if (reads(effect, ITEMS) || effect & (CHANGE | WRECK)) {
        read_or_change(walk, object, PyTuple_CheckExact(object) ? effect & ALL : effect & ~(Effect)AGAIN);
    }
    else if (effect & SHAPE) {
        shadow_read_shape(shadow_find(object), walk->deps);
    }
    if (frozen) {
        return;
    }
    bool only_sources = effect & THROUGH_TUPLES && PyTuple_CheckExact(object);
    if (reads(effect, VALUE) || deep || (effect & TWICE && !only_sources)) {
        add_references(walk, object, (effect & ~(Effect)TWICE) | HELD);
    }
    else if (only_sources) {
        add_references(walk, object, (effect & ~(Effect)THROUGH_TUPLES) | ONLY_ITERATORS);
    }
}

/* A library gets at the value of the program's own object only through traced methods, unless they were generated. */
static void
visit_own(Walk *walk, PyObject *object, Kind kind, Effect effect)
{
    bool whole = reads(effect, kind == KIND_RECORD || effect & FIELDS ? VALUE : ALL) || effect & WRECK;
    if (whole || effect & (CHANGE | FIELDS)) {
        walk->changeable |= !!(effect & HELD);
        read_or_change(walk, object, effect & ~(Effect)AGAIN);
    }
    if (whole) {
        add_references(walk, object, effect | (kind == KIND_FOLLOWED ? BOUNDED : 0));
    }
    PyObject *bases = Py_TYPE(object)->tp_mro;
    for (Py_ssize_t i = 0; reads(effect, ALL | FIELDS) && i < PyTuple_GET_SIZE(bases); i++) {
        add_one(walk, PyTuple_GET_ITEM(bases, i), ALL);
    }
    Signature *call = effect & KEEPS ? class_attribute(Py_TYPE(object), names->call_).traced : NULL;
    if (call) {
        step_touch(walk->step, shadow_of((PyObject *)call), KEEPS);
    }
}

typedef struct {
    PyObject *type, *first, *function;
} Parts;

static int
note_part(PyObject *object, void *context)
{
    Parts *parts = context;
    if (object != parts->type) {
        parts->first = parts->first ? parts->first : object;
        parts->function = !parts->function && PyCallable_Check(object) ? object : parts->function;
    }
    return 0;
}

/* The first object that a built-in iterator refers to, and the first callable. */
static Parts
parts_of(PyObject *iterator)
{
    Parts parts = {.type = (PyObject *)Py_TYPE(iterator)};
    if (PyObject_IS_GC(iterator)) {
        Py_TYPE(iterator)->tp_traverse(iterator, note_part, &parts);
    }
    return parts;
}

/* Whatever a library's object is asked, it may answer from anything inside it. Reading a stream moves it on. */
static void
visit_library(Walk *walk, PyObject *object, Kind kind, Effect effect)
{
    if (object == walk->source) {
        effect &= ~(Effect)CHANGES_INSIDE;
    }
    bool advances = reads(effect, ITEMS) && PyIter_Check(object) && !(effect & NESTED && effect & BOUNDED);
    if (advances || effect & CHANGES_INSIDE) {
        effect |= CHANGE;
    }
    if (advances && walk->step) {
        walk->step->feeds_back = true;
        walk->step->reads |= VALUE;
    }
    PyAsyncMethods *awaiting = Py_TYPE(object)->tp_as_async;
    if (awaiting && awaiting->am_await && effect & SHAPE) { /* it may be waiting for a thread */
        read_or_change(walk, python->returned, SHAPE | AGAIN);
    }
    read_or_change(walk, object, effect);
    if (kind == KIND_READER || kind == KIND_TABLE) {
        walk->source = parts_of(object).first;
        effect &= ~(Effect)(CHANGE | CHANGES_INSIDE | WRECK);
    }
    add_references(walk, object,
                   effect | BOUNDED | (effect & SHAPE ? VALUE : 0) | (effect & CHANGE ? CHANGES_INSIDE : 0));
}

/* `map`, `filter` and `chain` look inside their items, unless a traced function does that for them. One step of a
 * long pipe cannot afford to read everything again, so the first step's read has to do. */
static void
visit_pipe(Walk *walk, PyObject *pipe, Kind kind, Effect effect)
{
    Parts parts = parts_of(pipe);
    Effect inner = parts.function           ? call_as_callback(walk->step, walk->deps, parts.function)
                   : kind == KIND_FLATTENER ? 0
                                            : VALUE;
    Effect unpacks = kind == KIND_FLATTENER ? ITEMS | TWICE : 0;
    if (kind == KIND_SIEVE && inner) { /* what the function returns is tested or compared */
        inner |= VALUE;
        add_one(walk, parts.function, VALUE | BOUNDED | NESTED);
    }
    if (effect & (inner | unpacks) & TWICE) { /* whatever reads this pipe looks a level further in */
        inner |= VALUE;
    }
    uint8_t *depth = &shadow_of(pipe)->depth;
    if (walk->step) {
        walk->step->reads |= ((inner | unpacks) & ALL) | (kind == KIND_SIEVE ? VALUE | BOUNDED : 0);
        walk->step->feeds_back |= kind == KIND_SIEVE || (parts.function && walk->callbacks++);
        *depth = *depth == UNREAD && (inner || unpacks) && reads(effect, ITEMS) ? SHORT : *depth;
    }
    if (*depth == LONG_AND_NESTED) {
        depend(walk->deps, step_assume(walk->step, python->cut_off));
    }
    if (*depth > SHORT) {
        inner = unpacks = 0;
    }
    add_references(walk, pipe, effect | THROUGH_TUPLES | inner);
    add_one(walk, unpacks ? parts.first : NULL, effect | unpacks | NESTED);
}

/* A library that is given `items.append` may call it. */
static void
visit_bound(Walk *walk, PyObject *function, PyObject *receiver, Effect effect)
{
    bool may_call = effect & (KEEPS | CHANGES_INSIDE) || (reads(effect, VALUE) && !(effect & NESTED));
    Kind kind = may_call && receiver && walk->step ? kind_of(receiver) : KIND_ATOM;
    Model *model = holds_items(kind) || kind == KIND_BOX ? model_of(function) : NULL;
    bool kept_for_later = kind == KIND_LIBRARY && effect & KEEPS && !(effect & NESTED);
    add_one(walk, receiver, effect | NESTED | (model ? model->positional[0] & CHANGE : kept_for_later ? CHANGE : 0));
}

static void
visit_generator(Walk *walk, PyObject *generator, Effect effect)
{
    if (!signature_of_code(generator_code(generator))) {
        visit_library(walk, generator, KIND_LIBRARY, effect);
    }
    else if (PyCoro_CheckExact(generator) && effect & SHAPE) {
        read_shadow(walk, shadow_find(generator));
        if (effect & KEEPS || shadow_find(generator)) {
            step_touch(walk->step, shadow_of(generator), AGAIN | (effect & KEEPS));
        }
    }
    else if (reads(effect, ITEMS) && walk->step) {
        /* Its frame accounts for what it yields. The shadow is only for finding that others have used it up. */
        Shadow *used = shadow_of(generator);
        depend(walk->deps, used->shape);
        step_touch(walk->step, used, KEEPS);
    }
}

static void
visit_function(Walk *walk, PyObject *function, Effect effect)
{
    if (!(effect & SHAPE)) {
        return;
    }
    Signature *traced = effect & KEEPS && !(effect & NESTED) ? adopt(function) : signature_of(function);
    await_calls_of(function);
    if (!traced) {
        read_shadow(walk, shadow_find(PyFunction_GET_GLOBALS(function)));
        add_one(walk, PyFunction_GET_CLOSURE(function), effect | VALUE | BOUNDED | NESTED);
    }
    else if (effect & KEEPS) {
        step_touch(walk->step, shadow_of((PyObject *)traced), KEEPS);
        if (effect & WRECK && !(effect & NESTED)) { /* it may be run on another thread, and waited for */
            read_or_change(walk, python->returned, SHAPE | AGAIN);
        }
    }
    if (reads(effect, ALL) || !traced) {
        read_or_change(walk, function, effect & ALL);
    }
}

static bool
is_under_way(PyObject *iterator)
{
    Shadow *shadow = shadow_find(iterator);
    return shadow && shadow->base;
}

/* The shape of a class is which classes have been registered with it. */
static void
visit_namespace(Walk *walk, PyObject *object, Kind kind, Effect effect)
{
    if (reads(effect, ALL) || (effect & SHAPE && Py_TYPE(object)->tp_iter)) {
        read_shadow(walk, attributes_of(object, false));
        PyObject *bases = kind == KIND_CLASS ? ((PyTypeObject *)object)->tp_mro : NULL;
        for (Py_ssize_t i = 1; bases && i < PyTuple_GET_SIZE(bases); i++) {
            read_shadow(walk, shadow_find(PyTuple_GET_ITEM(bases, i)));
        }
    }
    else if (kind == KIND_CLASS && effect & CHANGE) {
        step_touch(walk->step, shadow_of(object), KEEPS);
    }
    else if (kind == KIND_CLASS && effect & SHAPE && shadow_find(object)) {
        depend(walk->deps, shadow_find(object)->shape);
    }
}

static void
visit(Walk *walk, PyObject *object, Effect effect)
{
    Kind kind = kind_of(object);
    bool iterator = PyIter_Check(object);
    await_class(Py_TYPE(object));
    if (effect & ONLY_ITERATORS && !iterator && kind != KIND_GENERATOR) {
        return;
    }
    walk->changeable |= effect & HELD && kind != KIND_TUPLE && !is_opaque(kind) && kind != KIND_ATOM && !iterator;
    effect &= ~(Effect)(ONLY_ITERATORS | (iterator ? HELD : 0));
    Effect advance = reads(effect, ITEMS) && iterator ? ITEMS | CHANGE : effect & ALL;
    switch (kind) {
        case KIND_LIST:
        case KIND_TUPLE:
        case KIND_DICT:
        case KIND_DEFAULT_DICT:
        case KIND_SET:
        case KIND_BOX:
            visit_container(walk, object, kind, effect);
            break;
        case KIND_OWN:
        case KIND_RECORD:
        case KIND_THREAD_LOCAL:
            visit_own(walk, object, kind, effect);
            break;
        case KIND_FOLLOWED:
            effect &PRYING ? visit_library(walk, object, kind, effect) : visit_own(walk, object, kind, effect);
            break;
        case KIND_ALIAS:
            alias_of(object);
            visit_library(walk, object, kind, effect | (effect & SHAPE && !Py_TYPE(object)->tp_as_buffer ? AGAIN : 0));
            break;
        case KIND_LIBRARY:
        case KIND_TABLE:
        case KIND_READER:
            visit_library(walk, object, kind, effect);
            break;
        case KIND_SEALED:
            read_or_change(walk, object, advance | (effect & NESTED ? 0 : effect));
            break;
        case KIND_PROMISE: /* another thread may fulfil it while this step waits */
            read_or_change(walk, object, (effect & NESTED ? effect & ALL : effect) | (effect & SHAPE ? AGAIN : 0));
            if (reads(effect, ALL)) {
                add_references(walk, object, ALL | BOUNDED);
            }
            break;
        case KIND_CONTEXTUAL: /* its class stands for the context that its operations consult */
            for (PyTypeObject *type = Py_TYPE(object); type && walk->step && effect & SHAPE; type = type->tp_base) {
                read_shadow(walk, shadow_find((PyObject *)type));
            }
            break;
        case KIND_CURSOR:
        case KIND_KEYS:
        case KIND_WRAPPER:
            effect = (effect & ~(Effect)THROUGH_TUPLES) | (iterator && is_under_way(object) ? RESUMED : 0);
            read_or_change(walk, object, advance);
            effect = kind == KIND_KEYS && !reads(effect, ALL) ? effect & SHAPE : effect;
            add_references(walk, object, effect | (kind == KIND_WRAPPER ? THROUGH_TUPLES : 0));
            break;
        case KIND_PIPE:
        case KIND_SIEVE:
        case KIND_FLATTENER:
            read_or_change(walk, object, advance);
            if (effect & SHAPE) {
                visit_pipe(walk, object, kind, effect);
            }
            break;
        case KIND_PARTIAL:
            read_or_change(walk, object, effect & ALL);
            add_references(walk, object, effect);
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
            visit_bound(walk, PyMethod_GET_FUNCTION(object), signature_of(object) ? NULL : PyMethod_GET_SELF(object),
                        effect);
            break;
        case KIND_BUILTIN:
            visit_bound(walk, object, PyCFunction_GET_SELF(object), effect);
            break;
        case KIND_CLASS:
        case KIND_MODULE:
            if (!(effect & NESTED)) {
                visit_namespace(walk, object, kind, effect);
            }
            break;
        case KIND_UNKNOWN:
        case KIND_ATOM:
            break;
    }
}

/* Read a small nest of tuples and scalars, as most keys are. False if it turns out to be anything else. */
static bool
read_nest(Dependences *deps, PyObject *tuple, Py_ssize_t *room)
{
    if (!PyTuple_CheckExact(tuple) && (known_kind(tuple) != KIND_TUPLE || has_dict(Py_TYPE(tuple)))) {
        return false;
    }
    if ((*room -= Py_SIZE(tuple)) < 0) {
        return false;
    }
    await_class(Py_TYPE(tuple));
    depend(deps, shadow_contents(shadow_find(tuple)));
    for (Py_ssize_t i = 0; i < Py_SIZE(tuple); i++) {
        if (!is_scalar(PyTuple_GET_ITEM(tuple, i)) && !read_nest(deps, PyTuple_GET_ITEM(tuple, i), room)) {
            return false;
        }
    }
    return true;
}

void
reach_object(Step *step, Dependences *deps, PyObject *object, Effect effect)
{
    if (effect == SHAPE && has_plain_shape(object)) {
        shadow_read_shape(shadow_find(object), deps);
        return;
    }
    if (effect == VALUE && PyTuple_Check(object) && read_nest(deps, object, &(Py_ssize_t){SMALL_NEST})) {
        return;
    }
    Walk walk;
    walk_open(&walk, step, deps, object);
    visit(&walk, object, effect);
    for (size_t i = 0; i < walk.count; i++) {
        visit(&walk, walk.queue[i].object, walk.queue[i].effect);
    }
    if (walk.cut) {
        depend(deps, step_assume(step, python->cut_off));
    }
    for (size_t i = 0; walk.steps > SHORT_PIPE && i <= walk.count; i++) {
        Shadow *pipe = shadow_find(i ? walk.queue[i - 1].object : object);
        /* A second step may yet find its long sources frozen. */
        if (pipe && pipe->depth == SHORT && (!walk.changeable || pipe->base)) {
            pipe->depth = walk.changeable ? LONG_AND_NESTED : LONG_AND_FLAT;
        }
    }
    walk_close(&walk);
}
