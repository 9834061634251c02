#include "runtime/mark.h"
#include "runtime/types.h"

PyObject *
mark_new(Node node)
{
    Mark *mark = PyObject_New(Mark, &Mark_Type);
    if (mark) {
        mark->node = node;
        mark->newer = NULL;
        if ((mark->older = marks->newest)) {
            marks->newest->newer = mark;
        }
        marks->newest = mark;
    }
    return (PyObject *)mark;
}

static Node
mark_node(PyObject *mark)
{
    return ((Mark *)mark)->node;
}

void
marks_visit(NodeVisitor visit)
{
    for (Mark *mark = marks->newest; mark; mark = mark->older) {
        visit(&mark->node);
    }
}

static PyObject *
mark_empty(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(arguments), PyObject *Py_UNUSED(keywords))
{
    return mark_new(0);
}

static void
mark_dealloc(Mark *mark)
{
    *(mark->newer ? &mark->newer->older : &marks->newest) = mark->older;
    if (mark->older) {
        mark->older->newer = mark->newer;
    }
    PyObject_Free(mark);
}

static PyObject *
mark_or(PyObject *a, PyObject *b)
{
    if (Py_TYPE(a) != Py_TYPE(b)) {
        Py_RETURN_NOTIMPLEMENTED;
    }
    return mark_new(node_join(mark_node(a), mark_node(b)));
}

static int
mark_bool(PyObject *mark)
{
    return mark_node(mark) != 0;
}

static PyObject *
mark_get_node(PyObject *mark, void *Py_UNUSED(closure))
{
    return PyLong_FromUnsignedLong(mark_node(mark));
}

PyTypeObject Mark_Type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "clew.tracing.engine._native.Mark",
    .tp_basicsize = sizeof(Mark),
    .tp_new = mark_empty,
    .tp_dealloc = (destructor)mark_dealloc,
    .tp_as_number = &(PyNumberMethods){.nb_or = mark_or, .nb_bool = mark_bool},
    .tp_getset = (PyGetSetDef[]){{"node", mark_get_node, NULL, NULL, NULL}, {0}},
    .tp_flags = Py_TPFLAGS_DEFAULT,
};
