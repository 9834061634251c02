#include "runtime/answers.h"
#include "graph/fold.h"
#include "graph/queries.h"
#include "runtime/mark.h"
#include "runtime/observers.h"
#include "runtime/state.h"
#include "runtime/types.h"

static PyObject *
as_bytes(const uint32_t *words, size_t count)
{
    return PyBytes_FromStringAndSize((const char *)words, (Py_ssize_t)(count * sizeof *words));
}

static PyObject *
answered(Words answer)
{
    PyObject *bytes = answer.failed ? PyErr_NoMemory() : as_bytes(answer.at, answer.count);
    free(answer.at);
    return bytes;
}

static int
as_words(PyObject *bytes, Words *words)
{
    if (!PyBytes_Check(bytes)) {
        PyErr_Format(PyExc_TypeError, "expected bytes");
        return 0;
    }
    *words = (Words){.at = (uint32_t *)PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes) / sizeof(uint32_t)};
    return 1;
}

static bool
are_nodes(const Words *nodes, const Words *arena)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->at[i] >= arena->count) {
            return PyErr_Format(PyExc_ValueError, "%u is not a node of the graph", nodes->at[i]);
        }
    }
    return true;
}

static PyObject *
query(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    Words arena, nodes, others, answer = {0};
    Query asked = {0};
    int flag;
    if (!PyArg_ParseTuple(arguments, "sO&IO&O&p", &name, as_words, &arena, &asked.site_count, as_words, &nodes,
                          as_words, &others, &flag) ||
        !are_nodes(&nodes, &arena)) {
        return NULL;
    }
    asked.arena = (Arena){arena.at, (uint32_t)arena.count};
    !strcmp(name, "slice")      ? query_slice(&asked, &nodes, &answer)
    : !strcmp(name, "affected") ? query_affected(&asked, &others, &answer)
    : !strcmp(name, "causes")   ? query_causes(&asked, &nodes, &others, &answer)
    : !strcmp(name, "path")     ? query_path(&asked, &nodes, &others, flag, &answer)
    : !strcmp(name, "edges")    ? query_edges(&asked, &nodes, flag, &answer)
                                : query_origins(&asked, &nodes, &others, &answer);
    return answered(answer);
}

static PyObject *
without_control(PyObject *Py_UNUSED(module), PyObject *given)
{
    Words arena;
    PyObject *copy = as_words(given, &arena) ? as_bytes(arena.at, arena.count) : NULL;
    if (copy) {
        arena_drop_control(&(Arena){(uint32_t *)PyBytes_AS_STRING(copy), (uint32_t)arena.count});
    }
    return copy;
}

static PyObject *
whole_graph(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    if (graph->failed || graph->folded || !graph->sink.keeps) {
        return graph->failed ? PyErr_NoMemory() : Py_NewRef(Py_None);
    }
    Words nodes = {0};
    PyObject *values = PyTuple_New((Py_ssize_t)observers->captured_count);
    for (Py_ssize_t i = 0; values && i < PyTuple_GET_SIZE(values); i++) {
        words_add(&nodes, observers->captured[i].node);
        PyTuple_SET_ITEM(values, i, Py_NewRef(observers->captured[i].value));
    }
    return Py_BuildValue("NINNN", as_bytes(graph->arena.words, graph->arena.top), graph->sets.site_count,
                         answered(nodes), values, PyList_AsTuple(observers->secrets));
}

static PyObject *
folded_slice(PyObject *Py_UNUSED(module), PyObject *mark)
{
    if (!Py_IS_TYPE(mark, &Mark_Type)) {
        return PyErr_Format(PyExc_TypeError, "expected a mark");
    }
    Words root = {.at = &((Mark *)mark)->node, .count = 1}, answer = {.failed = graph->failed};
    if (!answer.failed) {
        query_slice(&(Query){graph->arena, graph->sets.site_count, &graph->sets}, &root, &answer);
    }
    return answered(answer);
}

static PyObject *
folded_affected(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    Words answer = {.failed = graph->failed};
    if (graph->sink.forward && !answer.failed) {
        fold_affected_sites(visit_roots, &answer);
    }
    return answered(answer);
}

const PyMethodDef answering_functions[] = {
    {"query", query, METH_VARARGS, NULL},
    {"without_control", without_control, METH_O, NULL},
    {"whole_graph", whole_graph, METH_NOARGS, NULL},
    {"folded_slice", folded_slice, METH_O, NULL},
    {"folded_affected", folded_affected, METH_NOARGS, NULL},
    {0},
};
