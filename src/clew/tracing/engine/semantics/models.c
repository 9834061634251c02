/* Follow a call into untraced code by its model. */
#include "semantics/models.h"
#include "semantics/libraries.h"
#include "semantics/reach.h"

static Effect
effect_on(const Model *model, const Arguments *arguments, Py_ssize_t i)
{
    if (i < arguments->positional) {
        return model->positional[LESSER(i, LAST_POSITION)];
    }
    PyObject *name = arguments->names[i - arguments->positional];
    PyObject *effect = PyUnicode_CheckExact(name) ? PyDict_GetItemWithError(model->keywords, name) : NULL;
    return effect ? (Effect)PyLong_AsLong(effect) : model->keyword;
}

static void
read_local(Step *step, Dependences *deps, PyObject *name)
{
    PyObject *variables = step->signature->variables;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(variables); i++) {
        if (key_of(PyTuple_GET_ITEM(variables, i)) == key_of(name)) {
            depend(deps, step->registers[FIRST_LOCAL + i]);
        }
    }
}

/* The fields of an `Access`, which models/plans/accesses.py describes. */
enum { EFFECT, TARGET, NAME, SOURCE };
#define RESULT Py_Ellipsis

static PyObject **
access_at(PyObject *accesses, Py_ssize_t i, Effect *effect)
{
    PyObject **access = PySequence_Fast_ITEMS(PyTuple_GET_ITEM(accesses, i));
    *effect = (Effect)PyLong_AsLong(access[EFFECT]);
    return access;
}

/* What a callback does is done to the targets that follow it. */
static void
begin_accesses(Step *step, Dependences *deps, PyObject *accesses)
{
    Effect effect, added = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(accesses); i++) {
        PyObject **access = access_at(accesses, i, &effect), *target = access[TARGET];
        if (access[NAME] == Py_None) {
            reach(step, deps, target, (effect & ~(Effect)(CALLS | RESET)) | added | PRYING);
            added |= effect & CALLS && PyCallable_Check(target) ? call_as_callback(step, deps, target) : 0;
        }
        else if (!effect) {
            depend(deps, step_assume(step, access[NAME]));
        }
        else if (target == RESULT && !(step->flags & GATHERING)) {
            depend(deps, key_read(shadow_find(access[SOURCE]), key_of(access[NAME])));
        }
        else if (effect & ALL && target != Py_None) {
            depend(deps, key_read(shadow_find(target), key_of(access[NAME])));
        }
        else if (effect & ALL) {
            read_local(step, deps, access[NAME]);
        }
    }
}

/* These writes replace what was there, so they wait for the call's own node. */
static void
finish_accesses(Step *step, PyObject *accesses)
{
    Effect effect;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(accesses); i++) {
        PyObject **access = access_at(accesses, i, &effect);
        if (access[TARGET] == RESULT && !(step->flags & GATHERING)) {
            continue;
        }
        if (access[NAME] != Py_None && effect & CHANGE) {
            Node copied = key_read(shadow_find(access[SOURCE]), key_of(access[NAME]));
            Shadow *target = access[TARGET] != RESULT ? shadow_of(access[TARGET])
                             : step->copy             ? step->copy
                                                      : (step->copy = shadow_new());
            target->named = true;
            key_write(target, key_of(access[NAME]), step_storing(step, copied));
        }
        else if (effect & RESET) {
            shadow_reset(shadow_of(access[TARGET]), step->last);
        }
    }
}

static PyObject *
make_plan(const Model *model, PyObject *callable, const Arguments *arguments)
{
    int collecting = PyGC_Disable();
    PyObject *positional = PyTuple_New(arguments->positional), *keywords = PyDict_New();
    bool ok = positional && keywords;
    for (Py_ssize_t i = 0; ok && i < arguments->count; i++) {
        if (i < arguments->positional) {
            PyTuple_SET_ITEM(positional, i, Py_NewRef(arguments->objects[i]));
        }
        else if (PyUnicode_CheckExact(arguments->names[i - arguments->positional])) {
            ok = PyDict_SetItem(keywords, arguments->names[i - arguments->positional], arguments->objects[i]) == 0;
        }
    }
    if (collecting) {
        PyGC_Enable();
    }
    if (!ok) {
        PyErr_Clear();
        graph_fail();
    }
    PyObject *plan = ok ? ask(model->plan, (PyObject *[]){callable, positional, keywords}, 3) : NULL;
    Py_XDECREF(positional);
    Py_XDECREF(keywords);
    return plan;
}

/* What the callbacks among the arguments do to the others. */
static Effect
follow_callbacks(Step *step, Dependences *deps, const Model *model, const Arguments *arguments, bool *traced)
{
    Effect added = 0;
    for (Py_ssize_t i = 0; model->flags & HAS_CALLBACK && i < arguments->count; i++) {
        if (effect_on(model, arguments, i) & CALLS && PyCallable_Check(arguments->objects[i])) {
            Effect effect = call_as_callback(step, deps, arguments->objects[i]);
            *traced = !effect;
            added |= effect;
        }
    }
    return added;
}

static bool
can_change(PyObject *object)
{
    Kind kind = kind_of(object);
    return kind != KIND_ATOM && kind != KIND_TUPLE && kind != KIND_FUNCTION && kind != KIND_CLASS &&
           kind != KIND_MODULE;
}

/* A call that is given nothing to change, and whose result is thrown away, is made to change its library's state. */
static bool
changes_library(const Step *step, const Arguments *arguments)
{
    Py_ssize_t fixed = 0;
    while (step->flags & DISCARDED && fixed < arguments->count && !can_change(arguments->objects[fixed])) {
        fixed++;
    }
    return step->flags & DISCARDED && fixed == arguments->count;
}

/* Read and touch all that a call will. Return what its callbacks do, and its plan if that is wanted. `step` may be
 * NULL, to change nothing. */
Effect
model_apply(Step *step, Dependences *deps, const Model *model, PyObject *callable, Arguments *arguments,
            PyObject **plan)
{
    bool traced_key = false;
    Effect added = follow_callbacks(step, deps, model, arguments, &traced_key), reads = added;
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        Effect effect = effect_on(model, arguments, i);
        reads |= (effect & VALUE) == VALUE ? effect : 0;
        if (effect & BY_KEY && traced_key) {
            effect = (effect & ~(Effect)(ALL | BOUNDED)) | ITEMS;
        }
        if (added && arguments->positional > 1) { /* `max(a, b, key=f)` does not iterate over `a` */
            effect &= ~(Effect)EACH;
        }
        if (plan && model->special == SPECIAL_COLUMNS && kind_of(arguments->objects[i]) == KIND_TABLE) {
            effect = 0; /* the plan speaks for it */
        }
        depend(deps, arguments->nodes[i]);
        if (!is_scalar(arguments->objects[i])) {
            await_calls_of(arguments->objects[i]);
        }
        reach(step, deps, arguments->objects[i], effect & CALLS ? effect & ~(Effect)CALLS : effect | added);
    }
    reach(step, deps, callable, model->itself);
    PyObject *assumption = step && !step->site ? model->brief : model->assumption;
    if (assumption != Py_None) {
        depend(deps, step_assume(step, assumption));
    }
    if (!step) {
        return added;
    }
    if (model->home != Py_None) {
        reach(step, deps, model->home, changes_library(step, arguments) ? ITEMS | CHANGE : ITEMS);
    }
    begin_accesses(step, deps, model->accesses); /* first, so that a plan may empty a state that the call reads */
    PyObject *planned = model->plan == Py_None ? NULL : make_plan(model, callable, arguments);
    if (planned) {
        begin_accesses(step, deps, planned);
    }
    plan ? (void)(*plan = planned) : Py_DecRef(planned);
    step->reads |= reads & (ALL | BOUNDED);
    step->feeds_back |= !!(model->flags & FEEDS_BACK);
    if (model->flags & ORACLE) {
        step->checks = step->unfinished = true;
    }
    return added;
}

void
call_model(Step *step, Dependences *deps, Model *model, PyObject *callable, Arguments *arguments)
{
    if (model && model->special && call_special(step, deps, model->special, callable, arguments)) {
        return;
    }
    PyObject *plan = NULL;
    if (model) {
        model_apply(step, deps, model, callable, arguments, &plan);
    }
    step_commit(step, deps);
    if (plan) {
        finish_accesses(step, plan);
        Py_DECREF(plan);
    }
}
