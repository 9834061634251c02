/* Follow a call into untraced code by its model. */
#include "engine.h"

static Effect
effect_on(const Model *model, const Arguments *arguments, Py_ssize_t i)
{
    if (i < arguments->positional) {
        return model->positional[Py_MIN(i, LAST_POSITION)];
    }
    PyObject *name = arguments->names[i - arguments->positional];
    PyObject *effect = PyUnicode_CheckExact(name) ? PyDict_GetItemWithError(model->keywords, name) : NULL;
    return effect ? (Effect)PyLong_AsLong(effect) : model->keyword;
}

static void
read_local(Frame *frame, Dependences *deps, PyObject *name)
{
    PyObject *variables = frame->program->variables;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(variables); i++) {
        if (!PyUnicode_Compare(PyTuple_GET_ITEM(variables, i), name)) {
            depend(deps, frame->registers[FIRST_LOCAL + i]);
        }
    }
}

/* The fields of a step, as `Step` in models/plans/steps.py describes. */
enum { EFFECT, TARGET, NAME, SOURCE };

static PyObject **
step_at(PyObject *steps, Py_ssize_t i, Effect *effect)
{
    PyObject **step = ((PyTupleObject *)PyTuple_GET_ITEM(steps, i))->ob_item;
    *effect = (Effect)PyLong_AsLong(step[EFFECT]);
    return step;
}

/* What a callback does is done to the targets that follow it. */
static void
begin_steps(Frame *frame, Dependences *deps, PyObject *steps)
{
    Effect effect, added = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(steps); i++) {
        PyObject **step = step_at(steps, i, &effect);
        if (step[NAME] == Py_None) {
            reach(frame, deps, step[TARGET], (effect & ~(Effect)(CALLS | RESET)) | added);
            added |= effect & CALLS && PyCallable_Check(step[TARGET]) ? call_as_callback(frame, deps, step[TARGET]) : 0;
        }
        else if (effect & ALL && step[TARGET] != Py_None) {
            depend(deps, key_read(shadow_find(step[TARGET]), key_of(step[NAME])));
        }
        else if (effect & ALL && frame) {
            read_local(frame, deps, step[NAME]);
        }
    }
}

/* These writes replace what was there, so they wait for the call's own node. */
static void
finish_steps(Frame *frame, PyObject *steps)
{
    Effect effect;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(steps); i++) {
        PyObject **step = step_at(steps, i, &effect);
        if (step[NAME] != Py_None && effect & CHANGE) {
            Node copied = key_read(shadow_find(step[SOURCE]), key_of(step[NAME]));
            shadow_of(step[TARGET])->named = true;
            key_write(shadow_of(step[TARGET]), key_of(step[NAME]), step_storing(frame, copied));
        }
        else if (effect & RESET) {
            shadow_reset(shadow_of(step[TARGET]), frame->last);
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
follow_callbacks(Frame *frame, Dependences *deps, const Model *model, const Arguments *arguments, bool *traced)
{
    Effect added = 0;
    for (Py_ssize_t i = 0; model->flags & HAS_CALLBACK && i < arguments->count; i++) {
        if (effect_on(model, arguments, i) & CALLS && PyCallable_Check(arguments->objects[i])) {
            Effect effect = call_as_callback(frame, deps, arguments->objects[i]);
            *traced = !effect;
            added |= effect;
        }
    }
    return added;
}

/* Read and touch all that a call will. Return what its callbacks do, and its plan if that is wanted. `frame` may be
 * NULL, to change nothing. */
Effect
model_apply(Frame *frame, Dependences *deps, const Model *model, PyObject *callable, Arguments *arguments,
            PyObject **plan)
{
    bool traced_key = false;
    Effect added = follow_callbacks(frame, deps, model, arguments, &traced_key), reads = added;
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        Effect effect = effect_on(model, arguments, i);
        reads |= (effect & VALUE) == VALUE ? effect : 0;
        if (effect & BY_KEY && traced_key) {
            effect = (effect & ~(Effect)(ALL | BOUNDED)) | ITEMS;
        }
        if (added && arguments->positional > 1) { /* `max(a, b, key=f)` does not iterate over `a` */
            effect &= ~(Effect)EACH;
        }
        depend(deps, arguments->nodes[i]);
        reach(frame, deps, arguments->objects[i], effect & CALLS ? effect & ~(Effect)CALLS : effect | added);
    }
    reach(frame, deps, callable, model->itself);
    if (model->assumption != Py_None) {
        depend(deps, assume(frame ? frame->site : 0, model->assumption));
    }
    if (!frame) {
        return added;
    }
    begin_steps(frame, deps, model->steps); /* first, so that a plan may empty a state that the call reads */
    PyObject *steps = model->plan == Py_None ? NULL : make_plan(model, callable, arguments);
    if (steps) {
        begin_steps(frame, deps, steps);
    }
    plan ? (void)(*plan = steps) : Py_DecRef(steps);
    frame->reads |= reads & (ALL | BOUNDED);
    frame->feeds_back |= !!(model->flags & FEEDS_BACK);
    if (model->flags & ORACLE) {
        frame->checks = frame->unfinished = true;
    }
    return added;
}

void
call_model(Frame *frame, Dependences *deps, Model *model, PyObject *callable, Arguments *arguments)
{
    if (model && model->special && call_special(frame, deps, model->special, callable, arguments)) {
        return;
    }
    PyObject *plan = NULL;
    if (model) {
        model_apply(frame, deps, model, callable, arguments, &plan);
    }
    step_commit(frame, deps);
    if (plan) {
        finish_steps(frame, plan);
        Py_DECREF(plan);
    }
}

static PyObject *
model_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    Model row;
    Effect *by_position = row.positional;
    if (!PyArg_ParseTuple(arguments, "III(IIII)IO!O!OO", &row.special, &row.flags, &row.itself, by_position,
                          by_position + 1, by_position + 2, by_position + 3, &row.keyword, &PyDict_Type, &row.keywords,
                          &PyTuple_Type, &row.steps, &row.plan, &row.assumption)) {
        return NULL;
    }
    Model *model = (Model *)type->tp_alloc(type, 0);
    if (model) {
        row.ob_base = model->ob_base;
        *model = row;
        Py_INCREF(model->keywords);
        Py_INCREF(model->steps);
        Py_INCREF(model->plan);
        Py_INCREF(model->assumption);
    }
    return (PyObject *)model;
}

static void
model_dealloc(Model *model)
{
    Py_DECREF(model->keywords);
    Py_DECREF(model->steps);
    Py_DECREF(model->plan);
    Py_DECREF(model->assumption);
    Py_TYPE(model)->tp_free(model);
}

PyTypeObject Model_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing._engine.Model",
    .tp_basicsize = sizeof(Model),
    .tp_new = model_new,
    .tp_dealloc = (destructor)model_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT,
};
