/* The objects that the interpreter makes for a definition or a call, which get their shadows second-hand. */
#include "engine.h"

PyObject *
namespace_now(void)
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

void
arguments_adopt(Shadow **held, PyObject *object)
{
    if (*held && PyObject_Length(object) > 0) {
        shadow_attach(block_of(object), *held);
        *held = NULL;
    }
}

/* Whatever calls a function unseen may leave it to its defaults, and may have found it as a special method. */
void
function_defined(PyObject *function, Node node)
{
    if (!PyFunction_Check(function) || !program_of(function)) {
        return;
    }
    PyObject *defaults[] = {PyFunction_GET_DEFAULTS(function), PyFunction_GET_KW_DEFAULTS(function)};
    for (int i = 0; i < 2; i++) {
        node = node_join(node, defaults[i] ? shadow_contents(shadow_find(defaults[i])) : 0);
    }
    Shadow *mailbox = shadow_of((PyObject *)program_of(function));
    mailbox->base = node_join(mailbox->base, node);
}

/* A metaclass that we cannot see into may have made anything of the namespace. */
void
class_defined(Frame *frame, PyObject *made, Node *node)
{
    if (frame->made && PyType_Check(made)) {
        class_adopt(made, frame->made);
    }
    if (!PyType_Check(made) || (!Py_IS_TYPE(made, &PyType_Type) && !Py_IS_TYPE(made, engine.abstract_type))) {
        *node = node_join(*node, shadow_contents(frame->made));
    }
    shadow_release(frame->made);
    frame->made = NULL;
}
