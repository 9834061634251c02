/* The dependence graph: nodes in one arena, each later than everything that it depends on. */
#pragma once

#include "sets.h"

/* 0 for nothing, a place in the arena, or FOLDED with the set of every site that it depends on. */
typedef uint32_t Node;
#define FOLDED 0x80000000u

/* A node is its data dependences, its control dependence and last a header, whose place names it. */
#define COUNT_BITS 4
#define MOST_DEPENDENCES ((1 << COUNT_BITS) - 1)
#define SITE_LIMIT (1u << (32 - COUNT_BITS))

typedef struct {
    uint32_t *words;
    uint32_t top, capacity;
    uint32_t limit;    /* fold at the first probe past this */
    size_t budget;     /* bytes for the arena and the sets together */
    Node control_mask; /* 0 to follow data alone */
    bool forward;      /* fold to "affected or not", noting the affected sites */
    bool eager;        /* fold each node as it is made */
    bool folded, failed;
} Graph;

extern Graph graph;

typedef struct {
    uint32_t count;
    Node on[MOST_DEPENDENCES];
} Dependences;

#define DEPENDENCES(name) \
    Dependences name;     \
    name.count = 0

typedef void (*NodeVisitor)(Node *);

bool graph_open(size_t budget, bool keep_whole);
bool graph_grow(void);
Node graph_add(Site site, Node control, const Node *on, uint32_t count);
void graph_fail(void);
void graph_note_value(Node node, PyObject *value);
void graph_forget_values(void);
PyObject *graph_sites(Node node);
PyObject *graph_step(Node node);

/* In fold.c. */
#define AFFECTED (FOLDED | 1)
void fold_open(void);
void fold(void);
Node fold_at_once(Site site, Node control, const Node *on, uint32_t count);
PyObject *fold_affected_sites(void);

static inline uint32_t
node_count(Node node)
{
    return graph.words[node] & MOST_DEPENDENCES;
}

static inline Site
node_site(Node node)
{
    return graph.words[node] >> COUNT_BITS;
}

/* The data dependences and then the control dependence: node_count(node) + 1 words. */
static inline Node *
node_edges(Node node)
{
    return &graph.words[node - 1 - node_count(node)];
}

HOT bool
was_made_from(const Making *making, const Node from[REMEMBERED])
{
    return !((making->from[0] ^ from[0]) | (making->from[1] ^ from[1]) | (making->from[2] ^ from[2]) |
             (making->from[3] ^ from[3]) | !making->made);
}

HOT Node
node_new(Site site, Node control, const Node *on, uint32_t count)
{
    control &= graph.control_mask;
    if (!graph.eager) {
        return graph_add(site, control, on, count);
    }
    if (site && count < REMEMBERED) {
        Node from[REMEMBERED] = {control, count > 0 ? on[0] : 0, count > 1 ? on[1] : 0, count > 2 ? on[2] : 0};
        Making *latest = site_memories[site].latest;
        if (was_made_from(&latest[0], from)) {
            return latest[0].made;
        }
        if (was_made_from(&latest[1], from)) {
            return latest[1].made;
        }
    }
    return fold_at_once(site, control, on, count);
}

HOT Node
node_join(Node a, Node b)
{
    if (!a || !b || a == b) {
        return a | b;
    }
    return graph.eager ? FOLDED | set_union(a & ~FOLDED, b & ~FOLDED) : graph_add(0, 0, (Node[]){a, b}, 2);
}

static inline Node
dependences_join(const Dependences *deps)
{
    return deps->count > 1 ? node_new(0, 0, deps->on, deps->count) : deps->count ? deps->on[0] : 0;
}

HOT void
depend(Dependences *deps, Node node)
{
    if (!node || (deps->count && deps->on[deps->count - 1] == node)) {
        return;
    }
    if (deps->count == MOST_DEPENDENCES) {
        deps->on[0] = dependences_join(deps);
        deps->count = 1;
    }
    deps->on[deps->count++] = node;
}

/* Make room for `needed` items in a growing array. On failure the engine stops and the array stays as it was. */
bool reserve(void *array, size_t *capacity, size_t needed, size_t item_size);
