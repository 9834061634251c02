/* Questions that Python answers, out of the program's sight, and mostly only once. */
#include "engine.h"

#define HEADROOM 100

static Shadow *assumed; /* the site of each assumption, by place and reason */

/* Other threads may run meanwhile. Nothing folds, so nodes stay good, but a borrowed object or shadow may not. */
PyObject *
ask(PyObject *function, PyObject *const *arguments, size_t count)
{
    static int collecting;
    if (!engine.running) {
        return NULL;
    }
    PyThreadState *thread = PyThreadState_Get();
    if (!engine.asking++) {
        collecting = PyGC_Disable();
    }
    PyThreadState_EnterTracing(thread);
    thread->py_recursion_remaining += HEADROOM;
    Py_INCREF(function);
    PyObject *answer = PyObject_Vectorcall(function, arguments, count, NULL);
    Py_DECREF(function);
    thread->py_recursion_remaining -= HEADROOM;
    PyThreadState_LeaveTracing(thread);
    if (!--engine.asking && collecting) {
        PyGC_Enable();
    }
    if (!answer) { /* most likely KeyboardInterrupt, which is the program's */
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        PyErr_NormalizeException(&type, &error, &traceback);
        if (error && traceback) {
            PyException_SetTraceback(error, PyErr_GivenExceptionMatches(type, PyExc_Exception) ? traceback : Py_None);
        }
        Py_XSETREF(engine.error, error);
        Py_XDECREF(type);
        Py_XDECREF(traceback);
    }
    return answer;
}

Kind
kind_of_type(PyTypeObject *type)
{
    PyObject *answer = ask(engine.kind_of, (PyObject *[]){(PyObject *)type}, 1);
    if (!answer) {
        return KIND_SEALED;
    }
    Kind kind = (Kind)PyLong_AsLong(answer);
    Py_DECREF(answer);
    shadow_of((PyObject *)type)->kind = (uint8_t)kind;
    return kind;
}

/* Python keeps every model alive. A built-in method is a new object each time, but its definition stays. */
Model *
model_of(PyObject *callable)
{
    const void *place = PyCFunction_Check(callable) ? ((PyCFunctionObject *)callable)->m_ml : block_of(callable);
    Shadow *known = shadow_at(place);
    if (known && known->model) {
        return known->model;
    }
    PyObject *model = ask(engine.model_of, &callable, 1);
    if (model) {
        shadow_made_at(place)->model = (Model *)model;
        Py_DECREF(model);
    }
    return (Model *)model;
}

/* An array shares its shadow with its views, and an open file with its path. */
Shadow *
alias_of(PyObject *object)
{
    Shadow *own = shadow_find(object);
    if (own && own->aliased) {
        return own;
    }
    PyObject *original = ask(engine.stands_for, &object, 1);
    Shadow *shared = shadow_of(original ? original : object);
    shared->aliased = true;
    if ((own = shadow_find(object)) != shared) {
        if (own) {
            shadow_change(shared, shadow_contents(own));
        }
        shared->references++;
        shadow_attach(block_of(object), shared);
    }
    Py_XDECREF(original);
    return shared;
}

/* An assumption is a site of its own, so it is in just those slices that rest on it. */
Node
assume(Site site, PyObject *reason)
{
    Key key = key_mix(site, (uintptr_t)reason);
    Site own = key_slot(assumed, key);
    if (!own) {
        own = sites_new(1);
        int collecting = PyGC_Disable();
        PyObject *entry = Py_BuildValue("IIO", own, site, reason);
        if (!entry || PyList_Append(engine.assumptions, entry) < 0) {
            PyErr_Clear();
            graph_fail();
        }
        Py_XDECREF(entry);
        if (collecting) {
            PyGC_Enable();
        }
        if (!assumed && !(assumed = calloc(1, sizeof *assumed))) {
            graph_fail();
            return 0;
        }
        key_write(assumed, key, own);
    }
    return node_new(own, 0, NULL, 0);
}

void
assumptions_clear(void)
{
    if (assumed) {
        slots_free(assumed);
    }
}
