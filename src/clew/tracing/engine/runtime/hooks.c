#include "runtime/hooks.h"
#include "runtime/frame.h"
#include "semantics/libraries.h"

#define MOST_ARGUMENTS 4

typedef PyObject *(*FastFunction)(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);

/* Run code that is not traced as one step, without following the libraries that it calls. */
static PyObject *
execute_whole(PyObject *module, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords)
{
    Frame *top = (Frame *)Py_XNewRef((PyObject *)this_thread()->top);
    top ? (void)top->untraced_runs++ : (void)0;
    PyObject *result = ((FastFunction)(void (*)(void))hooks->plain->ml_meth)(module, arguments, count, keywords);
    top ? (void)top->untraced_runs-- : (void)0;
    Py_XDECREF(top);
    return result;
}

/* Every loader ends in `exec`, whatever it has done to the code: importlib's, pytest's, runpy, doctest, import hooks.
 */
static PyObject *
execute(PyObject *module, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords)
{
    FastFunction plain = (FastFunction)(void (*)(void))hooks->plain->ml_meth;
    Py_ssize_t all = count + (keywords ? PyTuple_GET_SIZE(keywords) : 0);
    bool is_code = count && all <= MOST_ARGUMENTS && PyCode_Check(arguments[0]);
    if (!is_code || !python->running || signature_of_code(arguments[0]) || shadow_of(arguments[0])->offered) {
        return plain(module, arguments, count, keywords);
    }
    PyObject *given[MOST_ARGUMENTS];
    memcpy(given, arguments, (size_t)all * sizeof *given);
    if (!(given[0] = ask(python->prepare, (PyObject *[]){arguments[0], count > 1 ? arguments[1] : Py_None}, 2))) {
        return raise_asking_error() ? NULL : plain(module, arguments, count, keywords);
    }
    bool is_traced = given[0] != arguments[0];
    shadow_of(arguments[0])->offered = !is_traced;
    PyObject *result = (is_traced ? plain : execute_whole)(module, given, count, keywords);
    Py_DECREF(given[0]);
    return result;
}

/* The entry of a library's function that C code may be the first to call. */
static PyObject *
enter_first(PyObject *function, PyObject *const *arguments, size_t count, PyObject *keywords)
{
    Shadow *shadow = python->running ? shadow_find(function) : NULL;
    if (!shadow || !shadow->awaited) { /* the entry is left over from an earlier run */
        set_entry(function, python->plain_entry);
    }
    else if (follows_libraries(NULL)) {
        set_entry(function, python->plain_entry);
        if (!adopt(function) && raise_asking_error()) {
            return NULL;
        }
    }
    return python->plain_entry(function, arguments, count, keywords);
}

static bool
is_among(PyObject *name, const char *const *choices)
{
    while (*choices && PyUnicode_CompareWithASCIIString(name, *choices)) {
        choices++;
    }
    return *choices;
}

/* Whoever replaces the instructions has read the original's, which do not go with our tables. */
static PyObject *
replace(PyObject *code, PyObject *arguments, PyObject *keywords)
{
    bool rewrites =
        keywords && (PyDict_GetItemString(keywords, "co_code") || PyDict_GetItemString(keywords, "co_exceptiontable") ||
                     PyDict_GetItemString(keywords, "co_linetable"));
    PyObject *name = PyUnicode_FromString("replace"), *original = ((Routine *)signature_of_code(code))->original;
    PyObject *method = name ? hooks->code_attribute(rewrites ? original : code, name) : NULL;
    PyObject *result = method ? PyObject_Call(method, arguments, keywords) : NULL;
    Py_XDECREF(name);
    Py_XDECREF(method);
    return result;
}

/* ORMs and compilers read the instructions of code that is not running. Debuggers and tracebacks look up the offset of
 * a frame, which is in the instrumented code. So the original shows where there can be no such offset to look up: in
 * code that has never run, and in a lambda or generator expression that is not on the stack, but for its positions.
 * The constants stay ours, which begin with the original's. */
static PyObject *
code_attribute(PyObject *code, PyObject *name)
{
    static const char *const tables[] = {"co_code", "co_exceptiontable", "co_linetable", "replace", NULL};
    static const char *const positions[] = {"co_positions", "co_lines", NULL};
    static const PyMethodDef replacing = {"replace", (PyCFunction)(void (*)(void))replace, METH_VARARGS | METH_KEYWORDS,
                                          NULL};
    Routine *routine = PyUnicode_Check(name) ? (Routine *)signature_of_code(code) : NULL;
    bool is_table = routine && is_among(name, tables), shows_original = false;
    if (routine && !routine->was_entered) {
        shows_original = is_table || is_among(name, positions);
    }
    else if (is_table) {
        static const char *const expressions[] = {"<lambda>", "<genexpr>", NULL};
        shows_original = is_among(((PyCodeObject *)code)->co_name, expressions) && !is_running_here(code);
    }
    if (shows_original && !PyUnicode_CompareWithASCIIString(name, "replace")) {
        return PyCFunction_New((PyMethodDef *)&replacing, code);
    }
    return hooks->code_attribute(shows_original ? routine->original : code, name);
}

bool
hooks_find(PyObject *builtins)
{
    PyObject *exec = PyDict_GetItemString(builtins, "exec");
    if (!exec || !PyCFunction_Check(exec) || PyCFunction_GET_FLAGS(exec) != (METH_FASTCALL | METH_KEYWORDS)) {
        return PyErr_Format(PyExc_ImportError, "the built-in exec has been replaced");
    }
    hooks->exec = (PyCFunctionObject *)Py_NewRef(exec);
    hooks->plain = hooks->exec->m_ml;
    hooks->hooked = *hooks->plain;
    hooks->hooked.ml_meth = (PyCFunction)(void (*)(void))execute;
    return true;
}

/* `exec` stays the same object, with the same name and no frame of its own. */
void
hooks_install(void)
{
    hooks->exec->m_ml = &hooks->hooked;
    python->first_entry = enter_first;
    python->plain_entry = python->plain_entry ? python->plain_entry : PyVectorcall_Function(python->stands_for);
    hooks->code_attribute = PyCode_Type.tp_getattro;
    PyCode_Type.tp_getattro = code_attribute;
    PyType_Modified(&PyCode_Type); /* so that no specialised instruction goes round it */
}

void
hooks_remove(void)
{
    hooks->exec->m_ml = hooks->plain;
    PyCode_Type.tp_getattro = hooks->code_attribute;
}
