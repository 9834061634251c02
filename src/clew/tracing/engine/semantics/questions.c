#include "semantics/questions.h"

#define HEADROOM 100

static int *
depth_of_asking(void)
{
    static THREAD_LOCAL int depth;
    return &depth;
}

bool
is_asking_here(void)
{
    return python->asking && *depth_of_asking();
}

/* Other threads may run meanwhile. Nothing folds, so nodes stay good, but a borrowed object or shadow may not.
 *
 * The collector is kept from running the program's finalisers in here, unless another thread could see it turned off.
 */
PyObject *
ask(PyObject *function, PyObject *const *arguments, size_t count)
{
    if (!python->running) {
        return NULL;
    }
    PyThreadState *thread = PyThreadState_Get();
    bool was_collecting = is_only_thread() && PyGC_Disable();
    python->asking++;
    ++*depth_of_asking();
    PyThreadState_EnterTracing(thread);
    RECURSION_REMAINING(thread) += HEADROOM;
    Py_INCREF(function);
    PyObject *answer = PyObject_Vectorcall(function, arguments, count, NULL);
    Py_DECREF(function);
    finish_deferred_deaths(thread);
    RECURSION_REMAINING(thread) -= HEADROOM;
    PyThreadState_LeaveTracing(thread);
    --*depth_of_asking();
    python->asking--;
    if (was_collecting) {
        PyGC_Enable();
    }
    if (!answer) { /* most likely KeyboardInterrupt, which is the program's */
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        PyErr_NormalizeException(&type, &error, &traceback);
        if (error && traceback) {
            PyException_SetTraceback(error, PyErr_GivenExceptionMatches(type, PyExc_Exception) ? traceback : Py_None);
        }
        Py_XSETREF(python->error, error);
        Py_XDECREF(type);
        Py_XDECREF(traceback);
    }
    return answer;
}

bool
raise_asking_error(void)
{
    PyObject *error = python->error;
    if (error) {
        python->error = NULL;
        PyErr_Restore(Py_NewRef(Py_TYPE(error)), error, PyException_GetTraceback(error));
    }
    return error;
}

/* Python goes by a type's name, which any type can take. The kinds that are not here imply no layout. */
static bool
has_layout(PyTypeObject *type, Kind kind)
{
    switch (kind) {
        case KIND_LIST:
            return PyType_IsSubtype(type, &PyList_Type) || is_native_subclass(type, "collections.deque");
        case KIND_TUPLE:
            return PyType_IsSubtype(type, &PyTuple_Type);
        case KIND_DICT:
        case KIND_DEFAULT_DICT:
            return PyType_IsSubtype(type, &PyDict_Type) || is_native_subclass(type, "frozendict");
        case KIND_SET:
            return PyType_IsSubtype(type, &PySet_Type) || PyType_IsSubtype(type, &PyFrozenSet_Type);
        case KIND_GENERATOR:
            return type == &PyGen_Type || type == &PyCoro_Type || type == &PyAsyncGen_Type;
        case KIND_FUNCTION:
            return type == &PyFunction_Type;
        case KIND_METHOD:
            return type == &PyMethod_Type;
        case KIND_BUILTIN:
            return PyType_IsSubtype(type, &PyCFunction_Type);
        case KIND_CLASS:
            return PyType_IsSubtype(type, &PyType_Type);
        default:
            return true;
    }
}

Kind
kind_of_type(PyTypeObject *type)
{
    Py_INCREF(type);
    PyObject *answer = ask(python->kind_of, (PyObject *[]){(PyObject *)type}, 1);
    Kind kind = answer ? (Kind)PyLong_AsLong(answer) : KIND_SEALED;
    if (answer) {
        kind = has_layout(type, kind) ? kind : KIND_LIBRARY;
        shadow_of((PyObject *)type)->kind = (uint8_t)kind;
        Py_DECREF(answer);
    }
    Py_DECREF(type);
    return kind;
}

/* Python keeps every model alive. A built-in method is a new object each time, but its definition stays. */
struct Model *
model_of(PyObject *callable)
{
    const void *place = PyCFunction_Check(callable) ? ((PyCFunctionObject *)callable)->m_ml : block_of(callable);
    Shadow *known = shadow_at(place);
    if (known && known->model) {
        return known->model;
    }
    PyObject *model = ask(python->model_of, &callable, 1);
    if (model) {
        shadow_made_at(place)->model = (struct Model *)model;
        Py_DECREF(model);
    }
    return (struct Model *)model;
}

/* An array shares its shadow with its views, and an open file with its path. */
Shadow *
alias_of(PyObject *object)
{
    Shadow *own = shadow_find(object);
    if (own && own->aliased) {
        return own;
    }
    PyObject *original = ask(python->stands_for, &object, 1);
    Shadow *shared = shadow_of(original ? original : object);
    shared->aliased = true;
    if ((own = shadow_find(object)) != shared) {
        if (own) {
            shadow_change(shared, shadow_contents(own));
        }
        shadow_attach(block_of(object), shadow_held(shared));
    }
    Py_XDECREF(original);
    return shared;
}

/* An assumption is a site of its own, so it is in just those slices that rest on it. */
Node
assume(Site site, PyObject *reason)
{
    Key key = key_mix(site, (uintptr_t)reason);
    Site own = key_slot(&python->assumed, key);
    if (!own) {
        own = sets_add_sites(&graph->sets, 1);
        int collecting = PyGC_Disable();
        PyObject *entry = Py_BuildValue("IIO", own, site, reason);
        if (!entry || PyList_Append(python->assumptions, entry) < 0) {
            PyErr_Clear();
            graph_fail();
        }
        Py_XDECREF(entry);
        if (collecting) {
            PyGC_Enable();
        }
        key_write(&python->assumed, key, own);
    }
    return node_new(own, 0, NULL, 0);
}
