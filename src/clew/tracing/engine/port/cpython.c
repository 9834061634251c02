/* What the engine needs of CPython beyond its stable interface. */
#include "port/cpython.h"

PyObject *
generator_code(PyObject *generator)
{
#if PY_VERSION_HEX < 0x030C0000
    return (PyObject *)((PyGenObject *)generator)->gi_code;
#else
    PyObject *code = (PyObject *)PyGen_GetCode((PyGenObject *)generator);
    Py_DECREF(code);
    return code;
#endif
}

/* Of the module or class body that is running. */
PyObject *
running_namespace(void)
{
#if PY_VERSION_HEX < 0x030D0000
    PyObject *namespace = PyEval_GetLocals();
#else
    PyObject *namespace = PyEval_GetFrameLocals();
    Py_XDECREF(namespace); /* the frame keeps it */
#endif
    PyErr_Clear();
    return namespace;
}

/* A field that an object's C type declares, or NULL. Looking it up by name could run a subclass's code. */
PyObject *
native_member(PyObject *object, const char *name)
{
    PyTypeObject *type = Py_TYPE(object);
    while (!PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE)) {
        type = type->tp_base;
    }
    for (PyMemberDef *each = type->tp_members; each && each->name; each++) {
        if (!strcmp(each->name, name) && (each->type == T_OBJECT || each->type == T_OBJECT_EX)) {
            return *(PyObject **)((char *)object + each->offset);
        }
    }
    return NULL;
}

static int
note_reference(PyObject *object, void *list)
{
    PyObject **references = list;
    references[0] = references[1];
    references[1] = object;
    return 0;
}

/* For the built-in types whose layout is private. The caller has checked the exact type. */
void
last_two_references(PyObject *object, PyObject *references[2])
{
    references[0] = references[1] = NULL;
    Py_TYPE(object)->tp_traverse(object, note_reference, references);
}

/* For a C type that has no exported object. A class that is written in Python may take its name, but is mutable. */
bool
is_native_subclass(PyTypeObject *type, const char *name)
{
    while (type && !(PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) && !strcmp(type->tp_name, name))) {
        type = type->tp_base;
    }
    return type;
}

bool
is_only_thread(void)
{
    PyThreadState *thread = PyThreadState_Get();
    return !thread->prev && !thread->next;
}

/* From 3.14, an object that dies near the end of the stack waits for the stack to be much shallower. A small stack
 * never is, and a weak reference that is still waiting when its thread ends crashes the collector. */
void
finish_deferred_deaths(PyThreadState *thread)
{
#if PY_VERSION_HEX >= 0x030E0000
    if (thread->delete_later) {
        _PyTrash_thread_destroy_chain(thread);
    }
#endif
    (void)thread;
}

/* Whether the code has a frame on this thread's stack. */
bool
is_running_here(PyObject *code)
{
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    bool found = false;
    while (frame && !found) {
        PyCodeObject *its_code = PyFrame_GetCode(frame);
        found = (PyObject *)its_code == code;
        Py_DECREF(its_code);
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    Py_XDECREF(frame);
    return found;
}

static int
park(PyObject *Py_UNUSED(argument), PyFrameObject *Py_UNUSED(frame), int Py_UNUSED(event), PyObject *Py_UNUSED(value))
{
    PyThread_type_lock never_released = PyThread_allocate_lock();
    PyEval_SaveThread();
    for (;;) {
        PyThread_acquire_lock(never_released, WAIT_LOCK);
    }
    return 0;
}

/* Stop every other thread for good at its next call or return, as the interpreter does when it shuts down. */
void
park_other_threads(void)
{
    if (is_only_thread()) {
        return;
    }
#if PY_VERSION_HEX < 0x030C0000
    for (PyThreadState *each = PyInterpreterState_ThreadHead(PyInterpreterState_Get()); each; each = each->next) {
        _PyEval_SetProfile(each, park, NULL);
    }
#else
    PyEval_SetProfileAllThreads(park, NULL);
#endif
    PyEval_SetProfile(NULL, NULL);
}

#if PY_VERSION_HEX < 0x030F0000
#define BOTTOM_FRAME(thread) NULL
#else
#define BOTTOM_FRAME(thread) ((thread)->base_frame)
#endif

/* Run code in a namespace, or call a function. Our frames would show in its stack, and use up its recursion limit. */
PyObject *
run_at_bottom(PyObject *work, PyObject *argument)
{
    PyThreadState *thread = PyThreadState_Get();
    void *ours = CURRENT_FRAME(thread);
    int limit = Py_GetRecursionLimit(), remaining = RECURSION_REMAINING(thread);
    CURRENT_FRAME(thread) = BOTTOM_FRAME(thread);
    RECURSION_REMAINING(thread) = limit;
    PyObject *result =
        PyCode_Check(work) ? PyEval_EvalCode(work, argument, argument) : PyObject_CallOneArg(work, argument);
    CURRENT_FRAME(thread) = ours;
    Py_SetRecursionLimit(GREATER(limit, Py_GetRecursionLimit()));
    RECURSION_REMAINING(thread) = remaining + Py_GetRecursionLimit() - limit;
    return result;
}
