/* The engine's face to Python. `_engine.pyi` documents it. */
#include "engine.h"
#include "walks.h"

Engine engine;
struct Names names;

void
engine_visit_roots(NodeVisitor visit)
{
    shadows_visit(visit);
    frames_visit(visit);
    marks_visit(visit);
    visit(&engine.outcome);
    visit(&engine.checked);
    visit(&engine.watched);
}

static void
forget_node(Node *node)
{
    *node = 0;
}

static PyObject *
start(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords)
{
    if (engine.running) {
        return PyErr_Format(PyExc_RuntimeError, "clew is already tracing");
    }
    static char *parameters[] = {"memory",   "keep_whole",  "data_only",  "forward",       "hit",
                                 "model_of", "kind_of",     "stands_for", "adopt",         "spawned",
                                 "returned", "assumptions", "cut_off",    "abstract_type", NULL};
    PyObject **kept[] = {&engine.model_of,    &engine.kind_of, &engine.stands_for,
                         &engine.adopt,       &engine.spawned, &engine.returned,
                         &engine.assumptions, &engine.cut_off, (PyObject **)&engine.abstract_type};
    PyObject *given[Py_ARRAY_LENGTH(kept)];
    unsigned long long memory, hit;
    int keep_whole, data_only, forward;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "KpppKOOOOOOO!OO!", parameters, &memory, &keep_whole,
                                     &data_only, &forward, &hit, &given[0], &given[1], &given[2], &given[3], &given[4],
                                     &given[5], &PyList_Type, &given[6], &given[7], &PyType_Type, &given[8])) {
        return NULL;
    }
    for (size_t i = 0; i < Py_ARRAY_LENGTH(kept); i++) {
        Py_XSETREF(*kept[i], Py_NewRef(given[i]));
    }
    shadows_clear();
    engine_visit_roots(forget_node);
    classes_forget();
    assumptions_clear();
    if (!graph_open((size_t)memory, keep_whole)) {
        return PyErr_NoMemory();
    }
    graph.control_mask = data_only ? 0 : UINT32_MAX;
    graph.forward = forward;
    engine.wanted_hit = hit;
    engine.hits = engine.watched_hit = 0;
    engine.main_thread = this_thread();
    engine.running = true;
    deaths_watch();
    Py_RETURN_NONE;
}

static PyObject *
stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    engine.running = false;
    frames_stop();
    deaths_ignore();
    shadows_clear();
    Py_RETURN_NONE;
}

static PyObject *
mark_after_asking(Node node)
{
    if (engine.error) {
        PyErr_SetObject((PyObject *)Py_TYPE(engine.error), engine.error);
        Py_CLEAR(engine.error);
        return NULL;
    }
    return mark_new(node);
}

static PyObject *
read_object(PyObject *Py_UNUSED(module), PyObject *object)
{
    DEPENDENCES(deps);
    engine.exact = true;
    reach(NULL, &deps, object, ALL);
    engine.exact = false;
    return mark_after_asking(dependences_join(&deps));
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
reset(PyObject *Py_UNUSED(module), PyObject *object)
{
    if (shadow_find(object)) {
        shadow_reset(shadow_find(object), 0);
    }
    Py_RETURN_NONE;
}

static PyObject *
current(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    Frame *top = this_thread()->top;
    return top ? Py_BuildValue("NN", mark_new(top->last), mark_new(top->incoming))
               : Py_BuildValue("NN", mark_new(0), mark_new(0));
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
    return take(&engine.outcome);
}

static PyObject *
take_checked(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return take(&engine.checked);
}

static PyObject *
watched(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    unsigned long long hits = engine.hits, hit = engine.watched_hit;
    return Py_BuildValue("NKK", mark_new(engine.watched), hit, hits);
}

static PyObject *
expect(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *function, *keywords, *marks;
    if (!PyArg_ParseTuple(arguments, "O!O!O!", &PyFunction_Type, &function, &PyTuple_Type, &keywords, &PyTuple_Type,
                          &marks)) {
        return NULL;
    }
    Py_ssize_t count = PyTuple_GET_SIZE(marks);
    Node nodes[count + 1];
    for (Py_ssize_t i = 0; i < count; i++) {
        if (count != PyTuple_GET_SIZE(keywords) || !Py_IS_TYPE(PyTuple_GET_ITEM(marks, i), &Mark_Type)) {
            return PyErr_Format(PyExc_TypeError, "expected one mark for each keyword");
        }
        nodes[i] = mark_node(PyTuple_GET_ITEM(marks, i));
    }
    Arguments given = {NULL, nodes, 0, count, ((PyTupleObject *)keywords)->ob_item};
    Py_XSETREF(engine.expected, program_of(function) ? call_prepare(function, &given, 0) : NULL);
    Py_RETURN_NONE;
}

static PyObject *
step(PyObject *Py_UNUSED(module), PyObject *node)
{
    unsigned long number = PyLong_AsUnsignedLong(node);
    return PyErr_Occurred() ? NULL : graph_step((Node)number);
}

static PyObject *
affected(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    if (!graph.forward) {
        return PyErr_Format(PyExc_RuntimeError, "this was not a forward trace");
    }
    return graph.failed ? PyErr_NoMemory() : fold_affected_sites();
}

static PyObject *
has_folded(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyBool_FromLong(graph.folded);
}

#if PY_VERSION_HEX < 0x030D0000
#define CURRENT_FRAME(thread) ((thread)->cframe->current_frame)
#else
#define CURRENT_FRAME(thread) ((thread)->current_frame)
#endif
#if PY_VERSION_HEX < 0x030F0000
#define BOTTOM_FRAME(thread) NULL
#else
#define BOTTOM_FRAME(thread) ((thread)->base_frame)
#endif

/* Our own frames would show in the program's stack, and use up its recursion limit. */
static PyObject *
run_at_bottom(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *work, *argument;
    if (!PyArg_ParseTuple(arguments, "OO", &work, &argument)) {
        return NULL;
    }
    PyThreadState *thread = PyThreadState_Get();
    void *ours = CURRENT_FRAME(thread);
    int limit = Py_GetRecursionLimit(), remaining = thread->py_recursion_remaining;
    CURRENT_FRAME(thread) = BOTTOM_FRAME(thread);
    thread->py_recursion_remaining = limit;
    PyObject *result =
        PyCode_Check(work) ? PyEval_EvalCode(work, argument, argument) : PyObject_CallOneArg(work, argument);
    CURRENT_FRAME(thread) = ours;
    Py_SetRecursionLimit(Py_MAX(limit, Py_GetRecursionLimit()));
    thread->py_recursion_remaining = remaining + Py_GetRecursionLimit() - limit;
    return result;
}

static PyObject *
unseen(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (!count || !engine.running) {
        return count ? PyObject_Vectorcall(arguments[0], arguments + 1, (size_t)count - 1, NULL)
                     : PyErr_Format(PyExc_TypeError, "expected a function");
    }
    PyObject *answer = ask(arguments[0], arguments + 1, (size_t)count - 1);
    return answer ? answer : mark_after_asking(0);
}

static PyMethodDef functions[] = {
    {"unseen", (PyCFunction)(void (*)(void))unseen, METH_FASTCALL, NULL},
    {"run_at_bottom", run_at_bottom, METH_VARARGS, NULL},
    {"start", (PyCFunction)(void (*)(void))start, METH_VARARGS | METH_KEYWORDS, NULL},
    {"stop", stop, METH_NOARGS, NULL},
    {"read", read_object, METH_O, NULL},
    {"read_name", read_name, METH_VARARGS, NULL},
    {"reset", reset, METH_O, NULL},
    {"current", current, METH_NOARGS, NULL},
    {"take_outcome", take_outcome, METH_NOARGS, NULL},
    {"take_checked", take_checked, METH_NOARGS, NULL},
    {"watched", watched, METH_NOARGS, NULL},
    {"expect", expect, METH_VARARGS, NULL},
    {"step", step, METH_O, NULL},
    {"causes", walk_causes, METH_VARARGS, NULL},
    {"path", walk_path, METH_VARARGS, NULL},
    {"edges", walk_edges, METH_O, NULL},
    {"affected", affected, METH_NOARGS, NULL},
    {"has_folded", has_folded, METH_NOARGS, NULL},
    {0},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "clew.tracing._engine", .m_size = -1,
                                        .m_methods = functions};

static bool
add_vocabulary(PyObject *module)
{
#define OPERATION_ROW(name) {"OPERATIONS", #name, OP_##name},
#define KIND_ROW(name) {"KINDS", #name, KIND_##name},
#define SPECIAL_ROW(name) {"SPECIALS", #name, SPECIAL_##name},
#define EFFECT_ROW(name, value) {"EFFECTS", #name, value},
#define FLAG_ROW(name, value) {"FLAGS", #name, value},
    static const struct {
        const char *list, *name;
        long value;
    } rows[] = {OPERATIONS(OPERATION_ROW) KINDS(KIND_ROW) SPECIALS(SPECIAL_ROW) EFFECTS(EFFECT_ROW) FLAGS(FLAG_ROW)};
    PyObject *list = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < Py_ARRAY_LENGTH(rows); i++) {
        if (!i || strcmp(rows[i].list, rows[i - 1].list)) {
            Py_XSETREF(list, PyDict_New());
            ok = PyModule_AddObjectRef(module, rows[i].list, list) == 0;
        }
        PyObject *value = ok ? PyLong_FromLong(rows[i].value) : NULL;
        ok = value && PyDict_SetItemString(list, rows[i].name, value) == 0;
        Py_XDECREF(value);
    }
    Py_XDECREF(list);
    return ok;
}

PyMODINIT_FUNC
PyInit__engine(void)
{
    Program_Type.tp_base = &PyBytes_Type;
    PyObject *module = PyModule_Create(&definition);
    bool ok = module && add_vocabulary(module) && PyType_Ready(&Frame_Type) == 0;
    PyTypeObject *types[] = {&Program_Type, &Model_Type, &Mark_Type};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(types); i++) {
        ok = ok && PyModule_AddType(module, types[i]) == 0;
    }
#define INTERN(name) ok = ok && (names.name = PyUnicode_InternFromString("__" #name "_"));
    NAMES(INTERN)
    ok = ok && (names.fget = PyUnicode_InternFromString("fget"));
    PyObject *wrapper = ok ? PyObject_GetAttr(names.len_, names.len_) : NULL;
    if (!wrapper) {
        Py_XDECREF(module);
        return NULL;
    }
    engine.method_wrapper_type = Py_TYPE(wrapper);
    engine.builtins = Py_NewRef(PyEval_GetBuiltins());
    Py_DECREF(wrapper);
    return module;
}
