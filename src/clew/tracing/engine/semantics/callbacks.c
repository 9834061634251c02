/* Callables that stand between a call and its function: callbacks, bound methods, `partial`, and other threads. */
#include "semantics/classes.h"
#include "semantics/libraries.h"
#include "semantics/models.h"
#include "semantics/reach.h"

#define MOST_BOUND 32
#define DEEPEST_CALLBACK 8

/* Arguments with some bound ones before them. It holds the bound objects while Python may be asked. */
typedef struct {
    Arguments arguments;
    PyObject *function, *positional, *keywords;
    PyObject *objects[RECEIVERS + MOST_BOUND], *names[MOST_BOUND];
    Node nodes[RECEIVERS + MOST_BOUND];
} Spread;

static void
push(Spread *spread, PyObject *name, PyObject *object, Node node)
{
    Arguments *all = &spread->arguments;
    if (name) {
        all->names[all->count - all->positional] = name;
    }
    else {
        all->positional++;
    }
    all->objects[all->count] = object;
    all->nodes[all->count++] = node;
}

static bool
has_keyword(const Arguments *arguments, PyObject *name)
{
    for (Py_ssize_t i = 0; i < arguments->count - arguments->positional; i++) {
        if (key_of(arguments->names[i]) == key_of(name)) {
            return true;
        }
    }
    return false;
}

/* Lay out the call that a `partial` makes. Release `function`, `positional` and `keywords` if this succeeds. */
static bool
spread_partial(Spread *spread, PyObject *partial, const Arguments *given)
{
    PyObject *function = native_member(partial, "func"), *positional = native_member(partial, "args"),
             *keywords = native_member(partial, "keywords"), *name, *value;
    if (!function || !positional || !PyTuple_Check(positional) || !keywords || !PyDict_Check(keywords) ||
        PyTuple_GET_SIZE(positional) + PyDict_GET_SIZE(keywords) + given->count > MOST_BOUND) {
        return false;
    }
    spread->arguments = (Arguments){spread->objects + RECEIVERS, spread->nodes + RECEIVERS, 0, 0, spread->names};
    Py_ssize_t used = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(positional); i++) {
        value = PyTuple_GET_ITEM(positional, i);
        bool filled = used < given->positional && !strcmp(Py_TYPE(value)->tp_name, "functools._PlaceholderType");
        push(spread, NULL, filled ? given->objects[used] : value, filled ? given->nodes[used] : 0);
        used += filled;
    }
    for (Py_ssize_t i = used; i < given->count; i++) {
        push(spread, i < given->positional ? NULL : given->names[i - given->positional], given->objects[i],
             given->nodes[i]);
    }
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &name, &value);) {
        if (!PyUnicode_CheckExact(name)) {
            return false;
        }
        if (!has_keyword(given, name)) {
            push(spread, name, value, key_read(shadow_find(keywords), key_of(name)));
        }
    }
    spread->function = Py_NewRef(function);
    spread->positional = Py_NewRef(positional);
    spread->keywords = Py_NewRef(keywords);
    return true;
}

static void
release(Spread *spread)
{
    Py_DECREF(spread->function);
    Py_DECREF(spread->positional);
    Py_DECREF(spread->keywords);
}

bool
call_partial(Step *step, Dependences *deps, PyObject *partial, const Arguments *arguments)
{
    Spread spread;
    if (kind_of(partial) != KIND_PARTIAL || !spread_partial(&spread, partial, arguments)) {
        return false;
    }
    call(step, deps, spread.function, &spread.arguments);
    release(&spread);
    return true;
}

static bool
is_traced(PyObject *function)
{
    if (adopt(function) || class_attribute(Py_TYPE(function), names->call_).traced) {
        return true;
    }
    return PyType_Check(function) && (class_attribute((PyTypeObject *)function, names->init_).traced ||
                                      class_attribute((PyTypeObject *)function, names->new_).traced);
}

/* Move a bound method's receiver to the front of the arguments, and return what is left. */
static PyObject *
unbind(PyObject *function, Arguments *known)
{
    PyObject *parts[2] = {function, NULL};
    if (PyMethod_Check(function)) {
        parts[0] = PyMethod_GET_FUNCTION(function);
        parts[1] = PyMethod_GET_SELF(function);
    }
    else if (PyCFunction_Check(function)) {
        parts[1] = PyCFunction_GET_SELF(function);
    }
    else if (Py_IS_TYPE(function, python->method_wrapper_type)) {
        last_two_references(function, parts);
    }
    if (parts[1] && !PyModule_Check(parts[1])) {
        *--known->objects = parts[1];
        *--known->nodes = 0;
        known->positional++;
        known->count++;
    }
    return parts[0];
}

/* Follow a call of which only the first arguments are known. Return the most that it does to any other. */
static Effect
follow(Step *step, Dependences *deps, PyObject *function, Arguments *known)
{
    Spread spread;
    if (is_traced(function)) {
        for (Py_ssize_t i = 0; i < known->count; i++) {
            depend(deps, known->nodes[i]);
        }
        return 0;
    }
    if (kind_of(function) == KIND_PARTIAL && spread_partial(&spread, function, known)) {
        Effect effect = follow(step, deps, spread.function, &spread.arguments);
        release(&spread);
        return effect;
    }
    function = unbind(function, known);
    Model *model = model_of(function);
    if (!model) {
        return 0;
    }
    if (model->special == SPECIAL_LOAD && known->positional && kind_of(known->objects[0]) == KIND_DEFAULT_DICT) {
        reach(step, deps, known->objects[0], ITEMS | CHANGE);
        call_default_factory(step, deps, known->objects[0]);
    }
    Effect most = model_apply(step, deps, model, function, known, NULL) | model->keyword | SHAPE;
    for (Py_ssize_t i = LESSER(known->positional, LAST_POSITION); i <= LAST_POSITION; i++) {
        most |= model->positional[i];
    }
    return most;
}

/* A library is going to call `function` on some items. Return what that does to the container that holds them, which
 * is nothing only if the function is traced. */
Effect
call_as_callback(Step *step, Dependences *deps, PyObject *function)
{
    static THREAD_LOCAL int depth; /* a partial may hold an iterator that calls it */
    if (function == Py_None || depth == DEEPEST_CALLBACK) {
        return VALUE;
    }
    PyObject *objects[RECEIVERS];
    Node nodes[RECEIVERS];
    depth++;
    Effect most = follow(step, deps, function, &(Arguments){objects + RECEIVERS, nodes + RECEIVERS, 0, 0, NULL});
    depth--;
    Effect reads = most & (ALL | FIELDS | KEEPS);
    return !most ? 0 : reads | ITEMS | TWICE | (most & (CHANGE | WRECK | CHANGES_INSIDE) ? WRECK : 0);
}

/* The key may be missing from a `defaultdict`. A class such as `list` makes its value out of nothing. */
void
call_default_factory(Step *step, Dependences *deps, PyObject *dict)
{
    PyObject *factory = native_member(dict, "default_factory");
    if (factory && !PyType_Check(factory)) {
        Py_INCREF(factory);
        call_as_callback(step, deps, factory);
        Py_DECREF(factory);
    }
}

/* A function that a thread was started on has ended. Its result goes to its future, if it has one. */
void
thread_deliver(Node node)
{
    shadow_change(shadow_of(python->returned), node);
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyObject *future = ask(python->stands_for, &python->returned, 1);
    if (future && future != python->returned) {
        shadow_change(shadow_of(future), node);
    }
    Py_XDECREF(future);
    PyErr_Restore(type, error, traceback);
}
