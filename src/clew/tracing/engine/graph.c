/* The arena's memory, the values noted beside it, and queries. */
#include "graph.h"

Graph graph;

/* Short runs never fold, and long ones fold while their nodes are still in the cache. */
#define FIRST_FOLD_BYTES (16u << 20)

typedef struct {
    Node node;
    PyObject *value;
} Noted;

static Noted *noted; /* in order of node */
static size_t noted_count, noted_capacity;

void
graph_fail(void)
{
    graph.failed = true;
}

bool
reserve(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed > *capacity) {
        void *items;
        memcpy(&items, array, sizeof items);
        size_t larger = Py_MAX(Py_MAX(needed, 2 * *capacity), 8);
        if (!(items = realloc(items, larger * item_size))) {
            graph_fail();
            return false;
        }
        memcpy(array, &items, sizeof items);
        *capacity = larger;
    }
    return true;
}

bool
graph_open(size_t budget, bool keep_whole)
{
    graph_forget_values();
    free(graph.words);
    size_t bytes = Py_MIN(budget / 2, keep_whole ? (size_t)FOLDED * 2 : FIRST_FOLD_BYTES);
    graph = (Graph){.top = 1, .limit = (uint32_t)(bytes / sizeof(Node)), .budget = budget};
    fold_open();
    return graph_grow() && !graph.failed;
}

/* One instruction may make any number of nodes, and folding has to wait for its end. */
bool
graph_grow(void)
{
    size_t capacity = graph.capacity + graph.capacity / 2 + 65536;
    uint32_t *words = capacity < FOLDED ? realloc(graph.words, capacity * sizeof(Node)) : NULL;
    if (!words) {
        graph_fail();
        return false;
    }
    graph.words = words;
    graph.capacity = (uint32_t)capacity;
    return true;
}

Node
graph_add(Site site, Node control, const Node *on, uint32_t count)
{
    if (graph.top + MOST_DEPENDENCES + 2 > graph.capacity && !graph_grow()) {
        return 0;
    }
    uint32_t *word = graph.words + graph.top, given = count;
    count = 0;
    for (uint32_t i = 0; i < given; i++) {
        word[count] = on[i];
        count += on[i] != 0;
    }
    word[count] = control;
    word[count + 1] = site << COUNT_BITS | count;
    graph.top += count + 2;
    return graph.top - 1;
}

/* The words that noting a value costs, with the object if this may be all that keeps it alive. */
static uint32_t
cost_of_noting(PyObject *value)
{
    size_t object = PyUnicode_Check(value) ? 64 + (size_t)PyUnicode_GET_LENGTH(value) * PyUnicode_KIND(value) : 32;
    bool is_shared = Py_REFCNT(value) > 8 || (noted_count > 1 && noted[noted_count - 2].value == value);
    return (uint32_t)((sizeof(Noted) + (is_shared ? 0 : object)) / sizeof(Node));
}

void
graph_note_value(Node node, PyObject *value)
{
    bool newest = node && (!noted_count || node > noted[noted_count - 1].node);
    if (newest && !graph.folded && reserve(&noted, &noted_capacity, noted_count + 1, sizeof *noted)) {
        noted[noted_count++] = (Noted){node, Py_NewRef(value)};
        graph.limit -= Py_MIN(graph.limit, cost_of_noting(value));
    }
}

void
graph_forget_values(void)
{
    while (noted_count) {
        Py_DECREF(noted[--noted_count].value);
    }
    free(noted);
    noted = NULL;
    noted_capacity = 0;
}

static int
compare_noted(const void *node, const void *entry)
{
    Node a = *(const Node *)node, b = ((const Noted *)entry)->node;
    return (a > b) - (a < b);
}

/* (site, control, data dependences, values), where there is one value or none. */
PyObject *
graph_step(Node node)
{
    if (!node || node >= graph.top) {
        return PyErr_Format(PyExc_ValueError, "%u is not a node of the unfolded graph", node);
    }
    uint32_t count = node_count(node);
    PyObject *data = PyTuple_New(count);
    for (uint32_t i = 0; data && i < count; i++) {
        PyObject *number = PyLong_FromUnsignedLong(node_edges(node)[i]);
        if (!number) {
            Py_CLEAR(data);
            break;
        }
        PyTuple_SET_ITEM(data, i, number);
    }
    Noted *found = noted_count ? bsearch(&node, noted, noted_count, sizeof *noted, compare_noted) : NULL;
    PyObject *values = found ? PyTuple_Pack(1, found->value) : PyTuple_New(0);
    return Py_BuildValue("IINN", node_site(node), node_edges(node)[count], data, values);
}

/* The backward slice of a node, as a list of sites. */
PyObject *
graph_sites(Node root)
{
    SiteCollector sites;
    uint8_t *seen = calloc(graph.top / 8 + 1, 1);
    Node *stack = NULL;
    size_t depth = 0, capacity = 0;
    bool ok = collector_open(&sites) && seen && reserve(&stack, &capacity, 1, sizeof *stack);
    if (ok) {
        stack[depth++] = root;
    }
    while (ok && depth) {
        Node node = stack[--depth];
        if (node & FOLDED) {
            collector_add_set(&sites, node & ~FOLDED);
        }
        else if (node && !(seen[node / 8] & 1 << node % 8)) {
            seen[node / 8] |= (uint8_t)(1 << node % 8);
            collector_add(&sites, node_site(node));
            uint32_t edges = node_count(node) + 1;
            if ((ok = reserve(&stack, &capacity, depth + edges, sizeof *stack))) {
                memcpy(stack + depth, node_edges(node), edges * sizeof *stack);
                depth += edges;
            }
        }
    }
    free(stack);
    free(seen);
    PyObject *list = ok ? collector_list(&sites) : PyErr_NoMemory();
    collector_close(&sites);
    return list;
}
