/* Walks over the unfolded graph, for the views that say more than which sites matter. `_engine.pyi` documents them. */
#include "walks.h"

#include "sets.h"

static bool
can_walk_from(Node node)
{
    if (graph.failed) {
        PyErr_NoMemory();
    }
    else if (graph.folded || node >= graph.top) {
        PyErr_Format(PyExc_ValueError, "%u is not a node of the unfolded graph", node);
    }
    return !PyErr_Occurred();
}

static inline bool
has_bit(const uint8_t *bits, uint32_t number)
{
    return bits[number / 8] & 1 << number % 8;
}

static inline void
set_bit(uint8_t *bits, uint32_t number)
{
    bits[number / 8] |= (uint8_t)(1 << number % 8);
}

/* An array of words, from Python. */
typedef struct {
    const uint32_t *at;
    size_t count;
} Words;

static int
as_words(PyObject *bytes, Words *words)
{
    if (!PyBytes_Check(bytes)) {
        PyErr_Format(PyExc_TypeError, "expected bytes");
        return 0;
    }
    *words = (Words){(uint32_t *)PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes) / sizeof(uint32_t)};
    return 1;
}

static uint8_t *
site_bits(Words sites)
{
    uint8_t *bits = calloc(site_count / 8 + 1, 1);
    for (size_t i = 0; bits && i < sites.count; i++) {
        set_bit(bits, sites.at[i] < site_count ? sites.at[i] : 0);
    }
    return bits;
}

/* A node, and how a walk came to it. */
typedef struct {
    Node node;
    Site by;
    bool is_control;
} Arrival;

typedef struct {
    Arrival *at;
    size_t count, capacity;
} Arrivals;

static inline void
arrive(Arrivals *arrivals, Arrival arrival)
{
    if (arrival.node && reserve(&arrivals->at, &arrivals->capacity, arrivals->count + 1, sizeof arrival)) {
        arrivals->at[arrivals->count++] = arrival;
    }
}

/* One execution of an instruction may make several nodes. Each after the first begins with the one before. */
static bool
continues_execution(Node node)
{
    Node first = node_count(node) ? node_edges(node)[0] : 0;
    if (first && !node_site(first)) {
        for (uint32_t i = 0; i < node_count(first); i++) {
            if (node_site(node_edges(first)[i]) == node_site(node)) {
                return !node_edges(node)[node_count(node)];
            }
        }
    }
    return first && node_site(first) == node_site(node);
}

static int
compare_ways(const Arrival *a, const Arrival *b)
{
    int64_t sites = (int64_t)node_site(a->node) - node_site(b->node), by = (int64_t)a->by - b->by;
    return (int)(sites ? sites : by ? by : a->is_control - b->is_control);
}

static int
compare_arrivals(const void *first, const void *second)
{
    const Arrival *a = first, *b = second;
    int ways = compare_ways(a, b);
    return ways ? ways : (a->node < b->node) - (a->node > b->node);
}

static bool
append_new(PyObject *list, PyObject *item)
{
    bool ok = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return ok;
}

static PyObject *
grouped(Arrivals arrivals)
{
    if (arrivals.count) {
        qsort(arrivals.at, arrivals.count, sizeof(Arrival), compare_arrivals);
    }
    PyObject *groups = PyList_New(0);
    for (size_t start = 0, end = 0; groups && start < arrivals.count; start = end) {
        const Arrival *first = &arrivals.at[start];
        while (end < arrivals.count && !compare_ways(first, &arrivals.at[end])) {
            end++;
        }
        PyObject *nodes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)((end - start) * sizeof(Node)));
        for (size_t i = 0; nodes && i < end - start; i++) {
            ((Node *)PyBytes_AS_STRING(nodes))[i] = first[i].node;
        }
        PyObject *is_control = first->is_control ? Py_True : Py_False;
        if (!append_new(groups, Py_BuildValue("IION", node_site(first->node), first->by, is_control, nodes))) {
            Py_CLEAR(groups);
        }
    }
    return groups;
}

PyObject *
walk_causes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Words roots, sites;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_words, &roots, as_words, &sites)) {
        return NULL;
    }
    uint8_t *inside = site_bits(sites), *seen = calloc(graph.top / 8 + 1, 1);
    uint32_t *executions = calloc(site_count, sizeof *executions);
    Arrivals by_data = {0}, by_control = {0}, causes = {0};
    bool ok = inside && seen && executions;
    for (size_t i = 0; ok && i < roots.count && (ok = can_walk_from(roots.at[i])); i++) {
        arrive(&by_data, (Arrival){roots.at[i], 0, false});
    }
    /* Data goes first, so that a node which is reached both ways counts as data. */
    while (ok && (by_data.count || by_control.count)) {
        Arrival here = by_data.count ? by_data.at[--by_data.count] : by_control.at[--by_control.count];
        if (has_bit(seen, here.node)) {
            continue;
        }
        set_bit(seen, here.node);
        Site site = node_site(here.node);
        if (site && !has_bit(inside, site)) {
            arrive(&causes, here);
            continue;
        }
        executions[site] += site && !continues_execution(here.node);
        for (uint32_t i = 0, count = node_count(here.node); i <= count; i++) {
            bool is_control = here.is_control || i == count;
            Arrival next = {node_edges(here.node)[i], site ? site : here.by, is_control};
            arrive(is_control ? &by_control : &by_data, next);
        }
    }
    PyObject *counts = ok && !graph.failed ? PyList_New(0) : PyErr_Occurred() ? NULL : PyErr_NoMemory();
    for (size_t i = 0; counts && i < sites.count; i++) {
        if (!append_new(counts, PyLong_FromUnsignedLong(sites.at[i] < site_count ? executions[sites.at[i]] : 0))) {
            Py_CLEAR(counts);
        }
    }
    PyObject *answer = counts ? Py_BuildValue("NN", counts, grouped(causes)) : NULL;
    void *used[] = {inside, seen, executions, by_data.at, by_control.at, causes.at};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(used); i++) {
        free(used[i]);
    }
    return answer;
}

/* Breadth first. Returns the target that it found, or 0, and leaves in `from` the way back to the root. */
static Node
search(Node root, const uint8_t *targets, bool follows_control, Node *from)
{
    Arrivals queue = {0};
    arrive(&queue, (Arrival){.node = root});
    Node found = 0;
    for (size_t next = 0; !found && next < queue.count; next++) {
        Node node = queue.at[next].node;
        found = node_site(node) && has_bit(targets, node_site(node)) ? node : 0;
        for (uint32_t i = 0; i < node_count(node) + follows_control; i++) {
            Node cause = node_edges(node)[i];
            if (cause && !from[cause]) {
                from[cause] = node;
                arrive(&queue, (Arrival){.node = cause});
            }
        }
    }
    free(queue.at);
    return found;
}

static bool
is_data_of(Node cause, Node node)
{
    for (uint32_t i = 0; i < node_count(node); i++) {
        if (node_edges(node)[i] == cause) {
            return true;
        }
    }
    return false;
}

PyObject *
walk_path(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Node root;
    Words sites;
    int follows_control;
    if (!PyArg_ParseTuple(arguments, "IO&p", &root, as_words, &sites, &follows_control) || !can_walk_from(root)) {
        return NULL;
    }
    uint8_t *targets = site_bits(sites);
    Node *from = calloc(root + 1, sizeof *from);
    struct {
        uint32_t node, site, is_control;
    } *hops = NULL;
    size_t count = 0, capacity = 0;
    bool ok = targets && from;
    for (Node node = ok ? search(root, targets, follows_control, from) : 0; ok && node; node = from[node]) {
        if (node_site(node) && (ok = reserve(&hops, &capacity, count + 1, sizeof *hops))) {
            hops[count].node = node;
            hops[count].site = node_site(node);
            hops[count++].is_control = false;
        }
        if (ok && from[node] && !is_data_of(node, from[node])) {
            hops[count - 1].is_control = true;
        }
    }
    PyObject *path = ok && !graph.failed ? PyBytes_FromStringAndSize((char *)hops, (Py_ssize_t)(count * sizeof *hops))
                                         : PyErr_NoMemory();
    free(targets);
    free(from);
    free(hops);
    return path;
}

/* The nearest sites that something depends on. */
typedef struct {
    Set data, control;
} Nearest;

/* A node is at least two words long, so half its number is its own too. */
#define OF_JOIN(joins, node) ((joins)[(node) / 2])

static inline Nearest
nearest_of(const Nearest *joins, Node node)
{
    return node && node_site(node) ? (Nearest){set_add(0, node_site(node)), 0} : OF_JOIN(joins, node);
}

static inline void
add_edges(Nearest *nearest, const Nearest *joins, Node node)
{
    for (uint32_t i = 0, count = node_count(node); i <= count; i++) {
        Nearest more = nearest_of(joins, node_edges(node)[i]);
        Set *data = i < count ? &nearest->data : &nearest->control;
        *data = set_union(*data, more.data);
        nearest->control = set_union(nearest->control, more.control);
    }
}

/* Nodes can be told apart only from the top down, as a node's header is its last word. */
static void
mark_wanted(uint8_t *wanted, Node root, bool everything)
{
    set_bit(wanted, root);
    for (Node node = root; node; node -= node_count(node) + 2) {
        if (everything) {
            set_bit(wanted, node);
        }
        else if (has_bit(wanted, node)) {
            for (uint32_t i = 0; i <= node_count(node); i++) {
                set_bit(wanted, node_edges(node)[i]);
            }
        }
    }
}

PyObject *
walk_edges(PyObject *Py_UNUSED(module), PyObject *given)
{
    Node root = given == Py_None ? graph.top - 1 : (Node)PyLong_AsUnsignedLong(given);
    if (!can_walk_from(root)) {
        return NULL;
    }
    if (sets_too_short() && sets_begin_move()) { /* before a fold, no set is in use */
        sets_end_move();
    }
    uint8_t *wanted = calloc(root / 8 + 1, 1), *reached = calloc(site_count / 8 + 1, 1);
    Nearest *joins = calloc(root / 2 + 1, sizeof *joins), *sites = calloc(site_count, sizeof *sites);
    bool ok = wanted && reached && joins && sites;
    if (ok) {
        mark_wanted(wanted, root, given == Py_None);
    }
    for (Node node = 1; ok && node <= root; node++) {
        if (has_bit(wanted, node)) {
            set_bit(reached, node_site(node));
            add_edges(node_site(node) ? &sites[node_site(node)] : &OF_JOIN(joins, node), joins, node);
        }
    }
    PyObject *edges = ok && !graph.failed ? PyList_New(0) : PyErr_NoMemory();
    for (Site site = 1; edges && site < site_count; site++) {
        if (has_bit(reached, site) &&
            !append_new(edges, Py_BuildValue("INN", site, set_list(sites[site].data), set_list(sites[site].control)))) {
            Py_CLEAR(edges);
        }
    }
    free(wanted);
    free(reached);
    free(joins);
    free(sites);
    return edges;
}
