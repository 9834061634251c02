/* Follow a call into untraced code by its model. */
#include "engine.h"

#define LAST_POSITION 3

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

/* Each step is (effect, object, name, source), as `Step` in models/plans.py describes. Names are written last. */
static void
take_steps(Frame *frame, Dependences *deps, PyObject *steps, bool committed)
{
    for (Py_ssize_t i = 0; PyTuple_Check(steps) && i < PyTuple_GET_SIZE(steps); i++) {
        PyObject **step = ((PyTupleObject *)PyTuple_GET_ITEM(steps, i))->ob_item;
        Effect effect = (Effect)PyLong_AsLong(step[0]);
        PyObject *object = step[1], *name = step[2], *source = step[3];
        if (committed) {
            if (name != Py_None && effect & CHANGE) {
                Node copied = key_read(shadow_find(source), key_of(name));
                shadow_of(object)->named = true;
                key_write(shadow_of(object), key_of(name), step_storing(frame, copied));
            }
        }
        else if (name == Py_None) {
            reach(frame, deps, object, effect);
        }
        else if (effect & ALL) {
            object == Py_None ? read_local(frame, deps, name)
                              : depend(deps, key_read(shadow_find(object), key_of(name)));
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

static void
read_callable(Frame *frame, Dependences *deps, const Model *model, PyObject *callable)
{
    reach(frame, deps, callable, model->itself);
    if (model->assumption != Py_None) {
        depend(deps, assume(frame ? frame->site : 0, model->assumption));
    }
}

/* A library is going to call `function` on some items. Return what that does to the container that holds them. */
Effect
call_as_callback(Frame *frame, Dependences *deps, PyObject *function)
{
    if (function == Py_None) {
        return VALUE;
    }
    bool is_class = PyType_Check(function);
    PyTypeObject *type = is_class ? (PyTypeObject *)function : Py_TYPE(function);
    if (program_of(function) || class_attribute(type, is_class ? names.init_ : names.call_).program) {
        return 0;
    }
    PyObject *receiver = PyMethod_Check(function)      ? PyMethod_GET_SELF(function)
                         : PyCFunction_Check(function) ? PyCFunction_GET_SELF(function)
                                                       : NULL;
    function = PyMethod_Check(function) ? PyMethod_GET_FUNCTION(function) : function;
    Model *model = model_of(function);
    if (!model) {
        return 0;
    }
    read_callable(frame, deps, model, function);
    int first = receiver && !PyModule_Check(receiver);
    if (first) {
        reach(frame, deps, receiver, model->positional[0]);
    }
    Effect most = model->keyword;
    for (int i = first; i <= LAST_POSITION; i++) {
        most |= model->positional[i];
    }
    if (frame) {
        take_steps(frame, deps, model->steps, false);
        frame->checks |= !!(model->flags & ORACLE);
        frame->unfinished = true;
    }
    return (most & (ALL | BOUNDED | KEEPS)) | VALUE | (most & (CHANGE | WRECK) ? WRECK : 0);
}

void
call_model(Frame *frame, Dependences *deps, Model *model, PyObject *callable, Arguments *arguments)
{
    if (!model) {
        step_commit(frame, deps);
        return;
    }
    if (model->special && call_special(frame, deps, model->special, callable, arguments)) {
        return;
    }
    Effect added = 0;
    bool traced_key = false;
    for (Py_ssize_t i = 0; model->flags & HAS_CALLBACK && i < arguments->count; i++) {
        if (effect_on(model, arguments, i) & CALLS && PyCallable_Check(arguments->objects[i])) {
            Effect effect = call_as_callback(frame, deps, arguments->objects[i]);
            traced_key = !effect;
            added |= effect;
        }
    }
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        Effect effect = effect_on(model, arguments, i);
        frame->reads |= (effect & VALUE) == VALUE ? effect & (ALL | BOUNDED) : 0;
        if (effect & BY_KEY && traced_key) {
            effect = (effect & ~(Effect)ALL) | ITEMS;
        }
        depend(deps, arguments->nodes[i]);
        reach(frame, deps, arguments->objects[i], effect & CALLS ? effect & ~(Effect)CALLS : effect | added);
    }
    frame->reads |= added & (ALL | BOUNDED);
    read_callable(frame, deps, model, callable);
    PyObject *plan = model->plan == Py_None ? NULL : make_plan(model, callable, arguments);
    take_steps(frame, deps, model->steps, false);
    take_steps(frame, deps, plan ? plan : Py_None, false);
    step_commit(frame, deps);
    take_steps(frame, deps, plan ? plan : Py_None, true);
    Py_XDECREF(plan);
    frame->feeds_back |= !!(model->flags & FEEDS_BACK);
    if (model->flags & ORACLE) {
        frame->checks = frame->unfinished = true;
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
