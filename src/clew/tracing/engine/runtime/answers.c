#include "runtime/answers.h"
#include "graph/fold.h"
#include "graph/queries.h"
#include "graph/scan.h"
#include "graph/sweep.h"
#include "runtime/capture.h"
#include "runtime/mark.h"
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
    !strcmp(name, "causes") ? query_causes(&asked, &nodes, &others, &answer)
    : !strcmp(name, "path") ? query_path(&asked, &nodes, &others, flag, &answer)
                            : query_edges(&asked, &nodes, &answer);
    return answered(answer);
}

static PyObject *
damaged(void)
{
    return PyErr_Format(PyExc_ValueError, "its graph does not hold together");
}

typedef struct {
    PyObject *function, *latest;
} Loader;

static bool
load_chunk(void *source, uint32_t number, Chunk *chunk)
{
    Loader *loader = source;
    Words words;
    Py_XSETREF(loader->latest, PyObject_CallFunction(loader->function, "I", number));
    if (!loader->latest || !as_words(loader->latest, &words)) {
        return false;
    }
    chunk->words = words.at;
    chunk->size = words.count;
    return true;
}

static PyObject *
sweep_tape(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Loader loader = {0};
    Sweep asked = {.load = load_chunk, .source = &loader};
    Words roots;
    int follows_control, takes_all;
    Py_ssize_t budget;
    if (!PyArg_ParseTuple(arguments, "OIIO&ppn", &loader.function, &asked.node_count, &asked.site_count, as_words,
                          &roots, &takes_all, &follows_control, &budget) ||
        !are_nodes(&roots, &(Words){.count = asked.node_count})) {
        return NULL;
    }
    if (!asked.node_count || asked.node_count > MOST_NODES || asked.site_count - 1 >= SITE_LIMIT - 1) {
        return damaged();
    }
    asked.roots = takes_all ? NULL : &roots;
    asked.follows_control = follows_control;
    asked.budget = (size_t)budget;
    bool ok = sweep(&asked);
    Py_XDECREF(loader.latest);
    Words *parts[] = {&asked.reached, &asked.ran, &asked.arena, &asked.names, &asked.places};
    if (ok) {
        return Py_BuildValue("NNNNN", answered(asked.arena), answered(asked.reached), answered(asked.ran),
                             answered(asked.names), answered(asked.places));
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        free(parts[i]->at);
    }
    return PyErr_Occurred() ? NULL : asked.is_damaged ? damaged() : PyErr_NoMemory();
}

static PyObject *
spread(const Indexed *indexed, const Words *seeds, bool follows_control, uint64_t *sites)
{
    Table table = {0};
    Words found = {0};
    for (size_t i = 0; i + 1 < seeds->count; i += 2) {
        found.failed |= seeds->at[i] && !table_put(&table, seeds->at[i], seeds->at[i + 1]);
    }
    PyObject *labels = PyBytes_FromStringAndSize(NULL, indexed->chunk.count);
    if (labels) {
        scan_spread(indexed, &table, follows_control, (uint8_t *)PyBytes_AS_STRING(labels), sites);
        words_add_bits(&found, sites, indexed->chunk.site_count);
    }
    table_clear(&table);
    return labels ? Py_BuildValue("NN", labels, answered(found)) : NULL;
}

static PyObject *
scan_indexed(const char *name, const Indexed *indexed, const Words *given, bool follows_control, uint64_t *sites)
{
    Words answer = {0};
    if (!strcmp(name, "starts")) {
        return as_bytes(indexed->starts, indexed->chunk.count + 1);
    }
    if (!strcmp(name, "spread")) {
        return spread(indexed, given, follows_control, sites);
    }
    for (size_t i = 0; i < given->count; i++) {
        set_bit(sites, LESSER(given->at[i], indexed->chunk.site_count));
    }
    !strcmp(name, "imports") ? scan_imports(indexed, &answer) : scan_executions(indexed, sites, &answer);
    return answered(answer);
}

static PyObject *
scan(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    Words words, given;
    Chunk chunk;
    int follows_control;
    if (!PyArg_ParseTuple(arguments, "sO&IIIO&p", &name, as_words, &words, &chunk.first, &chunk.count,
                          &chunk.site_count, as_words, &given, &follows_control)) {
        return NULL;
    }
    if (chunk.count > CHUNK_NODES || chunk.site_count >= SITE_LIMIT || words.count > UINT32_MAX) {
        return damaged();
    }
    chunk.words = words.at;
    chunk.size = words.count;
    Indexed *indexed = malloc(sizeof *indexed);
    uint64_t *sites = bits_new(chunk.site_count);
    if (indexed) {
        indexed->chunk = chunk;
    }
    PyObject *answer = !indexed || !sites ? PyErr_NoMemory()
                       : !chunk_index(&chunk, indexed->starts)
                           ? damaged()
                           : scan_indexed(name, indexed, &given, follows_control, sites);
    free(indexed);
    free(sites);
    return answer;
}

static PyObject *
read_notes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const uint8_t *bytes;
    Py_ssize_t size;
    uint32_t kinds;
    if (!PyArg_ParseTuple(arguments, "y#I", &bytes, &size, &kinds)) {
        return NULL;
    }
    Words answer = {0};
    if (!notes_read(bytes, (size_t)size, kinds, &answer)) {
        free(answer.at);
        return damaged();
    }
    return answered(answer);
}

static PyObject *
folded_slice(PyObject *Py_UNUSED(module), PyObject *mark)
{
    if (!Py_IS_TYPE(mark, &Mark_Type)) {
        return PyErr_Format(PyExc_TypeError, "expected a mark");
    }
    Node twin = graph->sink.folds ? graph_twin(((Mark *)mark)->node) : 0;
    Words root = {.at = &twin, .count = 1}, answer = {.failed = graph->failed};
    if (!answer.failed) {
        graph->folding.walked +=
            query_slice(&(Query){graph->arena, graph->sets.site_count, &graph->sets}, &root, &answer);
        graph->is_due |= fold_is_due();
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

static PyObject *
projected(const Words *sites, const Words *rows, const uint32_t *table, Py_ssize_t groups)
{
    struct {
        uint8_t *at;
        size_t size, capacity;
    } *sets = calloc((size_t)groups + 1, sizeof *sets), *set;
    Words unknown = {.failed = !sets};
    for (const Site *site = sites->at; !unknown.failed && site < sites->at + sites->count; site++) {
        uint32_t row = *site < rows->count ? rows->at[*site] : 0;
        if (!row) {
            words_add(&unknown, *site);
        }
        for (const uint32_t *pair = table + row; *pair; pair += 2) {
            size_t byte = pair[1] / 8;
            if (byte >= (set = &sets[*pair])->size) {
                if ((unknown.failed |= !reserve(&set->at, &set->capacity, byte + 1, 1))) {
                    break;
                }
                memset(set->at + set->size, 0, byte + 1 - set->size);
                set->size = byte + 1;
            }
            set->at[byte] |= (uint8_t)(1 << pair[1] % 8);
        }
    }
    PyObject *answer = Py_BuildValue("[N]", answered(unknown));
    for (set = sets; sets && set++ < sets + groups; free(set->at)) {
        PyObject *bits = answer ? PyBytes_FromStringAndSize((char *)set->at, (Py_ssize_t)set->size) : NULL;
        if (!bits || PyList_Append(answer, bits) < 0) {
            Py_CLEAR(answer);
        }
        Py_XDECREF(bits);
    }
    free(sets);
    return answer;
}

static PyObject *
project(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Py_buffer sites, rows, table;
    Py_ssize_t groups;
    if (!PyArg_ParseTuple(arguments, "y*y*y*n", &sites, &rows, &table, &groups)) {
        return NULL;
    }
    PyObject *answer = projected(&(Words){.at = sites.buf, (size_t)sites.len / sizeof(Site)},
                                 &(Words){.at = rows.buf, (size_t)rows.len / sizeof(uint32_t)}, table.buf, groups);
    PyBuffer_Release(&sites);
    PyBuffer_Release(&rows);
    PyBuffer_Release(&table);
    return answer;
}

const PyMethodDef answering_functions[] = {
    {"query", query, METH_VARARGS, NULL},
    {"sweep", sweep_tape, METH_VARARGS, NULL},
    {"scan", scan, METH_VARARGS, NULL},
    {"read_notes", read_notes, METH_VARARGS, NULL},
    {"folded_slice", folded_slice, METH_O, NULL},
    {"project", project, METH_VARARGS, NULL},
    {"folded_affected", folded_affected, METH_NOARGS, NULL},
    {0},
};
