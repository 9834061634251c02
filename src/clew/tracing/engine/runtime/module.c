/* The engine's face to Python. `_native.pyi` documents it. */
#include "runtime/answers.h"
#include "port/signals.h"
#include "shadow/deaths.h"
#include "semantics/attributes.h"
#include "semantics/calls.h"
#include "semantics/classes.h"
#include "semantics/items.h"
#include "semantics/reach.h"
#include "runtime/capture.h"
#include "runtime/drain.h"
#include "runtime/hooks.h"
#include "runtime/mark.h"
#include "runtime/observers.h"
#include "runtime/peeking.h"
#include "runtime/state.h"
#include "runtime/types.h"

static void
forget_node(Node *node)
{
    *node = 0;
}

static bool
take_policy(PyObject *policy)
{
    struct {
        const char *name;
        PyObject **place;
    } parts[] = {{"model_of", &python->model_of},
                 {"kind_of", &python->kind_of},
                 {"stands_for", &python->stands_for},
                 {"adopt", &python->adopt},
                 {"prepare", &python->prepare},
                 {"secrets_in", &python->secrets_in},
                 {"spawned", &python->spawned},
                 {"returned", &python->returned},
                 {"assumptions", &python->assumptions},
                 {"cut_off", &python->cut_off},
                 {"secret_named", &python->secret_named},
                 {"sketch", &python->sketch},
                 {"spill", &python->spill},
                 {"holds", &python->holds}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        PyObject *part = PyMapping_GetItemString(policy, parts[i].name);
        if (!part) {
            return false;
        }
        Py_XSETREF(*parts[i].place, part);
    }
    return true;
}

static PyObject *
start(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *policy)
{
    unsigned long long memory;
    int keeps, folds, data_only, forward;
    PyObject *wanted;
    if (python->running || IS_FREE_THREADED) {
        return PyErr_Format(PyExc_RuntimeError,
                            python->running ? "clew is already tracing" : "the engine needs the GIL");
    }
    if (!PyArg_ParseTuple(arguments, "KppppO!", &memory, &keeps, &folds, &data_only, &forward, &PyTuple_Type,
                          &wanted) ||
        !take_policy(policy) || !observers_open(wanted) || !batch_open()) {
        return NULL;
    }
    shadows_clear();
    visit_roots(forget_node);
    classes_forget();
    slots_free(&python->assumed);
    if (!graph_open((Sink){(size_t)memory, keeps, folds, data_only, forward})) {
        return PyErr_NoMemory();
    }
    frames->main_thread = this_thread();
    python->running = true;
    deaths_watch();
    hooks_install();
    Py_RETURN_NONE;
}

static PyObject *
stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    if (python->running) {
        python->running = false;
        hooks_remove();
        frames_stop();
        deaths_ignore();
        shadows_clear();
        batch_close();
        graph_close();
        graph_fail(); /* another thread may be in the middle of a step */
    }
    Py_RETURN_NONE;
}

static PyObject *
is_running(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyBool_FromLong(python->running);
}

static PyObject *
read_object(PyObject *Py_UNUSED(module), PyObject *object)
{
    DEPENDENCES(deps);
    reading->is_exact = true;
    reach(NULL, &deps, object, ALL);
    reading->is_exact = false;
    return raise_asking_error() ? NULL : mark_new(dependences_join(&deps));
}

static PyObject *
read_name(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *namespace, *name;
    return PyArg_ParseTuple(arguments, "OU", &namespace, &name)
               ? mark_new(key_read(shadow_find(namespace), key_of(name)))
               : NULL;
}

static PyObject *
write_name(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object, *name;
    Mark *mark;
    if (!PyArg_ParseTuple(arguments, "OUO!", &object, &name, &Mark_Type, &mark)) {
        return NULL;
    }
    if (mark->node) {
        name_write(shadow_of(object), key_of(name), mark->node);
    }
    Py_RETURN_NONE;
}

static PyObject *
read_part(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object, *key;
    int is_attribute;
    if (!PyArg_ParseTuple(arguments, "OOp", &object, &key, &is_attribute)) {
        return NULL;
    }
    DEPENDENCES(deps);
    if (is_attribute && PyUnicode_CheckExact(key)) {
        attribute_read(NULL, &deps, object, key, key_of(key));
    }
    else {
        item_read(NULL, &deps, object, key);
    }
    return raise_asking_error() ? NULL : mark_new(dependences_join(&deps));
}

static PyObject *
noted(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Mark *mark;
    PyObject *value;
    if (!PyArg_ParseTuple(arguments, "O!O", &Mark_Type, &mark, &value)) {
        return NULL;
    }
    Node node = mark->node;
    if (node && graph->sink.keeps && !graph->failed) {
        capture_value(node = node_new(JOIN_SITE, 0, &node, 1), value, false, &(uint32_t){0});
    }
    return raise_asking_error() ? NULL : mark_new(node);
}

static PyObject *
note_written(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Mark *mark;
    PyObject *text;
    int is_bytes;
    if (!PyArg_ParseTuple(arguments, "O!Up", &Mark_Type, &mark, &text, &is_bytes)) {
        return NULL;
    }
    capture_written(mark->node, text, is_bytes);
    Py_RETURN_NONE;
}

static PyObject *
reset(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object;
    Mark *mark;
    if (!PyArg_ParseTuple(arguments, "OO!", &object, &Mark_Type, &mark)) {
        return NULL;
    }
    if (mark->node || shadow_find(object)) {
        shadow_reset(shadow_of(object), mark->node);
    }
    Py_RETURN_NONE;
}

static PyObject *
current(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    Frame *top = this_thread()->top;
    return Py_BuildValue("NN", mark_new(top ? top->step.last : 0), mark_new(top ? top->step.incoming : 0));
}

static PyObject *
origin(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    Frame *top = this_thread()->top;
    return PyLong_FromUnsignedLong(!top ? 0 : top->step.site ? top->step.site : top->step.origin);
}

static PyObject *
add_sites(PyObject *Py_UNUSED(module), PyObject *number)
{
    size_t count = PyLong_AsSize_t(number);
    Site first = count < SITE_LIMIT / 2 - graph->sets.site_count ? sets_add_sites(&graph->sets, (uint32_t)count) : 0;
    return first ? PyLong_FromUnsignedLong(first) : PyErr_NoMemory();
}

static PyObject *
insist(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int number, patience;
    if (!PyArg_ParseTuple(arguments, "ii", &number, &patience)) {
        return NULL;
    }
    signal_insist(number, patience);
    Py_RETURN_NONE;
}

static PyObject *
mark_at(PyObject *Py_UNUSED(module), PyObject *number)
{
    size_t site = PyLong_AsSize_t(number);
    if (site >= graph->sets.site_count) {
        return PyErr_Format(PyExc_IndexError, "there is no such site");
    }
    return mark_new(graph->failed ? 0 : node_new((Site)site, 0, NULL, 0));
}

static PyObject *
feed(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Mark *mark;
    if (!PyArg_ParseTuple(arguments, "O!", &Mark_Type, &mark)) {
        return NULL;
    }
    Frame *top = this_thread()->top;
    if (top && mark->node) {
        frame_receive(top, mark->node, NULL);
    }
    Py_RETURN_NONE;
}

static PyObject *
take(Node *node)
{
    PyObject *mark = mark_new(*node);
    *node = 0;
    return mark;
}

static PyObject *
take_outcome(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return take(&frames->outcome);
}

static PyObject *
take_checked(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    reading->spent = 0; /* or what one test has cost would bear on the next */
    return take(&reading->checked);
}

static PyObject *
take_entered(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return frames_take_entered();
}

static PyObject *
watched(PyObject *Py_UNUSED(module), PyObject *number)
{
    size_t index = PyLong_AsSize_t(number);
    if (index >= observers->watchpoint_count) {
        return PyErr_Format(PyExc_IndexError, "there is no such watchpoint");
    }
    Watchpoint found = observers->watchpoints[index];
    return Py_BuildValue("NKK", mark_new(found.node), (unsigned long long)found.found, (unsigned long long)found.count);
}

static PyObject *
expect(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *function, *keywords, *given;
    if (!PyArg_ParseTuple(arguments, "O!O!O!", &PyFunction_Type, &function, &PyTuple_Type, &keywords, &PyTuple_Type,
                          &given)) {
        return NULL;
    }
    Words nodes = {0};
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(given) && Py_IS_TYPE(PyTuple_GET_ITEM(given, i), &Mark_Type); i++) {
        words_add(&nodes, ((Mark *)PyTuple_GET_ITEM(given, i))->node);
    }
    Py_ssize_t count = PyTuple_GET_SIZE(keywords);
    bool is_valid = nodes.count == (size_t)count && signature_of(function);
    if (is_valid) {
        Arguments named = {NULL, nodes.at, 0, count, PySequence_Fast_ITEMS(keywords)};
        bind_arguments(&frames->expected, function, &named, 0);
    }
    free(nodes.at);
    return is_valid ? Py_NewRef(Py_None)
                    : PyErr_Format(PyExc_TypeError, "expected a traced function, and one mark for each keyword");
}

static PyObject *
original_of(PyObject *Py_UNUSED(module), PyObject *code)
{
    Routine *routine = PyCode_Check(code) ? (Routine *)signature_of_code(code) : NULL;
    return Py_NewRef(routine ? routine->original : code);
}

static PyObject *
at_bottom(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *work, *argument;
    return PyArg_ParseTuple(arguments, "OO", &work, &argument) ? run_at_bottom(work, argument) : NULL;
}

static PyObject *
park(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    park_other_threads();
    Py_RETURN_NONE;
}

static PyObject *
unseen(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (!count || !python->running) {
        return count ? PyObject_Vectorcall(arguments[0], arguments + 1, (size_t)count - 1, NULL)
                     : PyErr_Format(PyExc_TypeError, "expected a function");
    }
    PyObject *answer = ask(arguments[0], arguments + 1, (size_t)count - 1);
    return answer || raise_asking_error() ? answer : Py_NewRef(Py_None);
}

static const PyMethodDef functions[] = {
    {"start", (PyCFunction)(void (*)(void))start, METH_VARARGS | METH_KEYWORDS, NULL},
    {"stop", stop, METH_NOARGS, NULL},
    {"is_running", is_running, METH_NOARGS, NULL},
    {"unseen", (PyCFunction)(void (*)(void))unseen, METH_FASTCALL, NULL},
    {"run_at_bottom", at_bottom, METH_VARARGS, NULL},
    {"park_other_threads", park, METH_NOARGS, NULL},
    {"insist", insist, METH_VARARGS, NULL},
    {"original_of", original_of, METH_O, NULL},
    {"read", read_object, METH_O, NULL},
    {"read_name", read_name, METH_VARARGS, NULL},
    {"write_name", write_name, METH_VARARGS, NULL},
    {"read_part", read_part, METH_VARARGS, NULL},
    {"noted", noted, METH_VARARGS, NULL},
    {"note_written", note_written, METH_VARARGS, NULL},
    {"take_tape", take_tape, METH_VARARGS, NULL},
    {"reset", reset, METH_VARARGS, NULL},
    {"current", current, METH_NOARGS, NULL},
    {"origin", origin, METH_NOARGS, NULL},
    {"add_sites", add_sites, METH_O, NULL},
    {"mark_at", mark_at, METH_O, NULL},
    {"feed", feed, METH_VARARGS, NULL},
    {"expect", expect, METH_VARARGS, NULL},
    {"take_outcome", take_outcome, METH_NOARGS, NULL},
    {"take_checked", take_checked, METH_NOARGS, NULL},
    {"take_entered", take_entered, METH_NOARGS, NULL},
    {"watched", watched, METH_O, NULL},
    {0},
};

/* Find the interpreter's own objects. */
static bool
look_around(void)
{
    bool ok = (names->f_locals = PyUnicode_InternFromString("f_locals"));
#define INTERN(name) ok = ok && (names->name = PyUnicode_InternFromString("__" #name "_"));
    NAMES(INTERN)
    PyObject *wrapper = ok ? PyObject_GetAttr(names->len_, names->len_) : NULL;
    PyObject *abc = wrapper ? PyImport_ImportModule("abc") : NULL;
    python->abstract_type = abc ? (PyTypeObject *)PyObject_GetAttrString(abc, "ABCMeta") : NULL;
    python->method_wrapper_type = wrapper ? Py_TYPE(wrapper) : NULL;
    python->routine_type = &Routine_Type;
    python->builtins = Py_NewRef(PyEval_GetBuiltins());
    Py_XDECREF(wrapper);
    Py_XDECREF(abc);
    return python->abstract_type && hooks_find(python->builtins);
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "clew.tracing.engine._native", .m_size = -1,
                                 .m_methods = (PyMethodDef *)functions};

PyMODINIT_FUNC
PyInit__native(void)
{
    Routine_Type.tp_base = &PyBytes_Type;
    PyObject *module = PyModule_Create(&definition);
    bool ok = module && look_around() && PyType_Ready(&Frame_Type) == 0 &&
              PyModule_AddFunctions(module, (PyMethodDef *)answering_functions) == 0 &&
              PyModule_AddFunctions(module, (PyMethodDef *)peeking_functions) == 0 &&
              PyModule_AddObjectRef(module, "IS_DEBUG_BUILD", IS_DEBUG_BUILD ? Py_True : Py_False) == 0;
    PyTypeObject *types[] = {&Routine_Type, &Model_Type, &Mark_Type};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        ok = ok && PyModule_AddType(module, types[i]) == 0;
    }
    if (!ok) {
        Py_CLEAR(module);
    }
    return module;
}
