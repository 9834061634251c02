/* Empty the arena: replace each node that something still holds by the set of sites that it depends on.
 *
 * One pass down the arena marks what is reachable, and one pass up unites sets. A node's set overwrites its header.
 *
 * If nearly every union was known already, the program is going round its loops and the arena only adds work. Nodes
 * are then folded as they are made, until that has made too many sets.
 */
#include "engine.h"

#define NURSERY_WORDS (1u << 19)
#define WORDS_PER_MISS 32

static uint64_t *marks;
static size_t root_count;
static Node done; /* nodes up to this one have their sets */
static uint8_t *affected;
static size_t affected_size;

void
fold_open(void)
{
    sets_clear();
    free(affected);
    affected = NULL;
    affected_size = 0;
}

static inline void
mark(Node node)
{
    if (!(node & FOLDED)) {
        marks[node / 64] |= (uint64_t)1 << node % 64;
    }
}

static void
mark_root(Node *node)
{
    root_count++;
    mark(*node);
}

static void
mark_reachable(void)
{
    for (size_t word = graph.top / 64 + 1; word--;) {
        uint64_t below = word ? UINT64_MAX : UINT64_MAX - 1;
        while (marks[word] & below) {
            int bit = 63 - __builtin_clzll(marks[word] & below);
            below &= ((uint64_t)1 << bit) - 1;
            Node node = (Node)(word * 64) + (Node)bit;
            for (Node *edge = node_edges(node); edge < &graph.words[node]; edge++) {
                mark(*edge);
            }
        }
    }
    marks[0] &= ~(uint64_t)1;
}

/* A forward slice also holds what nothing depends on. */
static void
mark_all(void)
{
    for (Node node = graph.top - 1; node; node -= node_count(node) + 2) {
        mark(node);
    }
}

static inline Node
next_marked(Node after)
{
    size_t word = (after + 1) / 64, last = graph.top / 64;
    uint64_t bits = marks[word] & UINT64_MAX << (after + 1) % 64;
    while (!bits && word < last) {
        bits = marks[++word];
    }
    return bits ? (Node)(word * 64) + (Node)__builtin_ctzll(bits) : 0;
}

static inline Set
folded(Node node)
{
    return node & FOLDED ? node & ~FOLDED : graph.words[node];
}

static void
replace(Node *node)
{
    if (*node) {
        *node = FOLDED | folded(*node);
    }
}

static void
replace_and_move(Node *node)
{
    if (*node & FOLDED || (*node && *node <= done)) {
        *node = FOLDED | set_move(folded(*node));
    }
}

static void
collect_sets(void)
{
    if (sets_begin_move()) {
        engine_visit_roots(replace_and_move);
        for (Node node = next_marked(done); node; node = next_marked(node)) {
            for (Node *edge = node_edges(node); edge < &graph.words[node]; edge++) {
                replace_and_move(edge);
            }
        }
        sets_end_move();
    }
}

static void
unite(void)
{
    done = 0;
    if (sets_too_short() || sets_crowded()) {
        collect_sets();
    }
    uint32_t until_check = 0;
    for (Node node = next_marked(0); node && !graph.failed; node = next_marked(node)) {
        Node *edge = &graph.words[node - 1], *first = node_edges(node);
        Set set = folded(*edge);
        while (edge > first) {
            set = set_union(set, folded(*--edge));
        }
        Site site = node_site(node);
        graph.words[node] = site ? set_add(set, site) : set;
        if (!(++until_check % 1024) && sets_crowded()) {
            done = node;
            collect_sets();
        }
    }
}

static void
spread(void)
{
    size_t known = affected_size;
    if (!reserve(&affected, &affected_size, site_count, 1)) {
        return;
    }
    memset(affected + known, 0, affected_size - known);
    for (Node node = next_marked(0); node; node = next_marked(node)) {
        Set set = 0;
        for (Node *edge = node_edges(node); edge < &graph.words[node]; edge++) {
            set |= folded(*edge);
        }
        affected[node_site(node)] |= (uint8_t)set;
        graph.words[node] = set;
    }
}

Node
fold_at_once(Site site, Node control, const Node *on, uint32_t count)
{
    Set set = control & ~FOLDED;
    for (uint32_t i = 0; i < count; i++) {
        set = set_union(set, on[i] & ~FOLDED);
    }
    Node made = FOLDED | (site ? set_add(set, site) : set);
    if (site && count < REMEMBERED) {
        Making *latest = site_memories[site].latest;
        latest[1] = latest[0];
        latest[0] = (Making){{control, count > 0 ? on[0] : 0, count > 1 ? on[1] : 0, count > 2 ? on[2] : 0}, made};
    }
    return made;
}

void
fold(void)
{
    if (!(marks = calloc(graph.top / 64 + 1, sizeof *marks))) {
        graph_fail();
        return;
    }
    graph.words[0] = 0;
    graph.folded = true;
    graph_forget_values();
    size_t misses = set_misses;
    root_count = 0;
    engine_visit_roots(mark_root);
    if (graph.forward) {
        marks[0] &= ~(uint64_t)1;
        mark_all();
        spread();
    }
    else {
        mark_reachable();
        unite();
    }
    free(marks);
    if (graph.failed) {
        return;
    }
    engine_visit_roots(replace);
    graph.eager = !graph.forward && set_misses - misses < graph.top / WORDS_PER_MISS;
    graph.top = 1;
    /* A fold visits every root, so there must be more new nodes than that for the work to stay linear. */
    size_t limit = Py_MAX(Py_MIN(NURSERY_WORDS, graph.budget / 8), 4 * root_count);
    graph.limit = (uint32_t)Py_MIN(limit, FOLDED / 2);
    if (graph.capacity > 2 * graph.limit + 65536) {
        graph.capacity = graph.limit;
        graph_grow();
    }
}

PyObject *
fold_affected_sites(void)
{
    SiteCollector sites;
    fold();
    bool ok = collector_open(&sites) && !graph.failed;
    for (Site site = 0; ok && site < site_count; site++) {
        if (affected[site]) {
            collector_add(&sites, site);
        }
    }
    PyObject *list = ok ? collector_list(&sites) : PyErr_NoMemory();
    collector_close(&sites);
    return list;
}
