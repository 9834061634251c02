/* Find out what a call will run. If that is traced, bind each argument's node to its parameter. */
#include "semantics/classes.h"
#include "semantics/libraries.h"
#include "semantics/models.h"
#include "semantics/reach.h"

static Py_ssize_t
find_parameter(const Signature *callee, PyObject *name)
{
    for (uint32_t i = callee->positional_only; i < callee->positional + callee->keyword_only; i++) {
        PyObject *parameter = PyTuple_GET_ITEM(callee->variables, i);
        if (parameter == name || (PyUnicode_Check(name) && !PyUnicode_Compare(parameter, name))) {
            return i;
        }
    }
    return -1;
}

static void
bind_defaults(Binding *binding, PyObject *function)
{
    const Signature *callee = binding->callee;
    PyObject *defaults = PyFunction_GET_DEFAULTS(function), *by_name = PyFunction_GET_KW_DEFAULTS(function);
    Shadow *assigned = shadow_find(function);
    for (uint32_t i = 0; i < callee->positional + callee->keyword_only; i++) {
        if (binding->parameters[i]) {
            continue;
        }
        Node value = 0;
        Shadow *shadow = i < callee->positional && defaults ? sequence_find(defaults) : NULL;
        if (shadow) {
            value = index_read(shadow, PyTuple_GET_SIZE(defaults) - callee->positional + i);
        }
        else if (i < callee->positional && defaults) {
            value = literal_of(callee, PyTuple_GET_ITEM(callee->variables, i));
        }
        else if (i >= callee->positional && by_name) {
            value = key_read(shadow_find(by_name), key_of(PyTuple_GET_ITEM(callee->variables, i)));
        }
        PyObject *name = i < callee->positional ? names->defaults_ : names->kwdefaults_;
        value = node_join(value, assigned ? key_slot(assigned, key_of(name)) : 0);
        binding->parameters[i] = node_join(binding->entry, value);
    }
}

/* `function` is traced. */
void
bind_arguments(Binding *binding, PyObject *function, const Arguments *arguments, Node call)
{
    const Signature *callee = signature_of(function);
    uint32_t named = callee->positional + callee->keyword_only, all = callee->parameters;
    binding_release(binding);
    if (all > binding->capacity && !graph_reserve(&binding->parameters, &binding->capacity, all, sizeof(Node))) {
        return;
    }
    binding->callee = callee;
    binding->entry = call;
    for (uint32_t i = 0; i < all; i++) {
        binding->parameters[i] = i < named ? 0 : call;
    }
    Py_ssize_t bound = 0;
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        Node node = arguments->nodes[i] ? arguments->nodes[i] : call;
        PyObject *name = i < arguments->positional ? NULL : arguments->names[i - arguments->positional];
        Py_ssize_t place = name ? find_parameter(callee, name) : i < callee->positional ? i : -1;
        if (place >= 0) {
            binding->parameters[place] = node;
            bound++;
        }
        else if (name) {
            Key key = key_of(name);
            binding->options = binding->options ? binding->options : shadow_new();
            key ? (void)key_write(binding->options, key, node) : shadow_change(binding->options, node);
        }
        else {
            binding->rest = binding->rest ? binding->rest : shadow_new();
            binding->rest->length = arguments->positional - callee->positional;
            index_write(binding->rest, i - callee->positional, node);
        }
    }
    if (bound < named) {
        bind_defaults(binding, function);
    }
}

static void
depend_on_all(Step *step, Dependences *deps, const Arguments *arguments, Effect effect)
{
    for (Py_ssize_t i = 0; i < arguments->count; i++) {
        depend(deps, arguments->nodes[i]);
        reach(step, deps, arguments->objects[i], effect);
    }
}

static void
call_directly(Step *step, Dependences *deps, PyObject *function, const Arguments *arguments)
{
    Signature *callee = step->flags & CATCHING && step->site ? signature_of(function) : NULL;
    if (callee && !callee->first_site) { /* whether a library raises may rest on anything that it is given */
        depend_on_all(step, deps, arguments, VALUE | BOUNDED);
    }
    Node node = step_commit(step, deps);
    if (signature_of(function)) { /* unless another thread has just given it other code */
        bind_arguments(&step->binding, function, arguments, node);
    }
    step->unfinished = true;
}

static bool
construct(Step *step, Dependences *deps, PyTypeObject *type, Arguments *arguments)
{
    ClassAttribute new = class_attribute(type, names->new_), init = class_attribute(type, names->init_);
    bool direct = init.traced && PyFunction_Check(init.value);
    if (!direct && !new.traced) {
        return false;
    }
    depend(deps, new.node);
    depend(deps, init.node);
    PyObject *function = direct ? Py_NewRef(init.value) : NULL;
    bool fills_in_init = PyType_FastSubclass(type, Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_DICT_SUBCLASS);
    if (new.traced || (type->tp_new != PyBaseObject_Type.tp_new && !fills_in_init)) {
        bool copies =
            !PyExceptionClass_Check(type) && !(new.traced && (direct || type->tp_init == PyBaseObject_Type.tp_init));
        depend_on_all(step, deps, arguments, copies ? VALUE : 0);
    }
    if (function) {
        arguments_prepend(arguments, Py_None);
        call_directly(step, deps, function, arguments);
        Py_DECREF(function);
    }
    else {
        step_commit(step, deps);
    }
    return true;
}

void
call(Step *step, Dependences *deps, PyObject *callable, Arguments *arguments)
{
    if (PyMethod_Check(callable)) {
        arguments_prepend(arguments, PyMethod_GET_SELF(callable));
        callable = PyMethod_GET_FUNCTION(callable);
    }
    if (PyFunction_Check(callable)) {
        if (signature_of(callable) || adopt(callable)) {
            call_directly(step, deps, callable, arguments);
            return;
        }
    }
    else if (PyCFunction_Check(callable)) {
        PyObject *receiver = PyCFunction_GET_SELF(callable);
        if (receiver && !PyModule_Check(receiver)) {
            arguments_prepend(arguments, receiver);
        }
    }
    else if (Py_IS_TYPE(callable, python->method_wrapper_type)) {
        PyObject *parts[2];
        last_two_references(callable, parts);
        callable = parts[0];
        arguments_prepend(arguments, parts[1]);
    }
    else if (!Py_IS_TYPE(callable, &PyMethodDescr_Type)) {
        ClassAttribute method = class_attribute(Py_TYPE(callable), names->call_);
        if (method.traced && PyFunction_Check(method.value)) {
            depend(deps, method.node);
            arguments_prepend(arguments, callable);
            call_directly(step, deps, method.value, arguments);
            return;
        }
        if (PyType_Check(callable) && !method.untraced && construct(step, deps, (PyTypeObject *)callable, arguments)) {
            return;
        }
    }
    call_model(step, deps, model_of(callable), callable, arguments);
}

/* `keywords` is a dict or None. Both are the call's own, or are about to be copied by it. */
void
call_star(Step *step, Dependences *deps, PyObject *callable, PyObject *positional, PyObject *keywords)
{
    bool indexed = is_plain_sequence(positional);
    Py_ssize_t count = indexed ? Py_SIZE(positional) : 1,
               named = PyDict_Check(keywords) ? PyDict_GET_SIZE(keywords) : 0;
    size_t size = (size_t)(RECEIVERS + count + named);
    PyObject **objects = malloc(size * (3 * sizeof(PyObject *) + sizeof(Node)));
    if (!objects) {
        graph_fail();
        return;
    }
    PyObject **held = objects + size, **keys = held + size;
    Arguments arguments = {objects + RECEIVERS, (Node *)(keys + size) + RECEIVERS, count, count + named, keys};
    Shadow *shadow = indexed ? sequence_find(positional) : NULL;
    shadow_read_shape(shadow, deps);
    for (Py_ssize_t i = 0; i < count; i++) {
        held[i] = arguments.objects[i] = Py_NewRef(indexed ? PySequence_Fast_GET_ITEM(positional, i) : positional);
        arguments.nodes[i] = shadow ? index_read(shadow, i) : 0;
    }
    shadow = named ? shadow_find(keywords) : NULL;
    shadow_read_shape(shadow, deps);
    PyObject *value;
    for (Py_ssize_t position = 0, i = 0; i < named && PyDict_Next(keywords, &position, &keys[i], &value); i++) {
        Key key = key_of(keys[i]);
        held[count + i] = arguments.objects[count + i] = Py_NewRef(value);
        arguments.nodes[count + i] = key ? key_read(shadow, key) : shadow_contents(shadow);
    }
    if (indexed) {
        call(step, deps, callable, &arguments);
    }
    else if (adopt(callable)) {
        depend_on_all(step, deps, &arguments, ITEMS);
        step_commit(step, deps);
    }
    else { /* the arguments are yet to be made, so each gets the most that the callable does to any */
        Effect effect = call_as_callback(step, deps, callable) | ITEMS;
        step->reads |= effect & (ALL | BOUNDED);
        depend_on_all(step, deps, &arguments, effect);
        step_commit(step, deps);
    }
    for (Py_ssize_t i = 0; i < count + named; i++) {
        Py_DECREF(held[i]);
    }
    free(objects);
}
