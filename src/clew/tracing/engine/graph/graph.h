/* The dependence graph that is being written, and the sink that takes it. */
#pragma once

#include "graph/sets.h"
#include "graph/table.h"
#include "graph/tape.h"

/* One sink keeps the whole graph on a tape. The other folds it, and can then answer only the question that it was
 * given. With both, each node of the tape has a twin that is folded, and the twins go on alone if the tape ends. */
typedef struct {
    size_t budget; /* bytes for the arena and the sets together */
    bool keeps, folds;
    bool data_only, forward; /* the question */
} Sink;

/* In a loop, a site is given the same few sets again and again. */
typedef struct {
    uint64_t from[3]; /* the site, the control dependence and four others */
    Node made, unused;
} KnownNode;
#define KNOWN_NODE_BITS 14

typedef struct {
    Arena arena;
    uint32_t capacity;
    uint32_t limit;    /* fold at the first probe past this */
    Node control_mask; /* 0 to follow data alone */
    bool eager;        /* fold each node as it is made */
    bool recalls;      /* it is eager and keeps no tape, so a node that has been made before will do again */
    bool is_due;       /* the next probe is to fold, or to hand over the tape */
    bool failed, folded;
    Sink sink;
    Tape tape;
    struct {
        Node first; /* the earliest that has been made since the last fold */
        Words recent;
        Table older;
    } twins;
    struct {
        uint64_t *marks;
        struct Member *members;
        size_t root_count;
        Table *held;   /* the twins of the roots */
        Node done;     /* heads up to this one have their sets */
        size_t walked; /* by slices since the last fold. Each test of a suite may walk the same nodes again */
    } folding;
    uint8_t *affected; /* by site, for a forward question */
    size_t affected_size;
    uint64_t asked, made; /* counters of nodes */
    Sets sets;
    KnownNode known_nodes[1 << KNOWN_NODE_BITS];
} Graph;

extern Graph *const graph;

typedef struct {
    uint32_t count;
    Node on[MOST_DEPENDENCES]; /* those of the first four that are not in use are 0 */
} Dependences;

#define DEPENDENCES(name) \
    Dependences name;     \
    name.count = name.on[0] = name.on[1] = name.on[2] = name.on[3] = 0

typedef void (*NodeVisitor)(Node *);

bool graph_open(Sink sink);
void graph_close(void);
bool graph_grow(void);
/* Memory has run out. The program goes on, and the engine does nothing more. */
void graph_fail(void);
/* As `reserve`, and the graph fails if that does. */
bool graph_reserve(void *array, size_t *capacity, size_t needed, size_t item_size);
void graph_set_eager(bool eager);
/* The node that stands for this one in the sink that folds. */
Node graph_twin(Node node);
Node node_made(Site site, Node control, Node a, Node b, Node c, Node d);
Node node_new(Site site, Node control, const Node *on, uint32_t count);

/* It changes whenever a node is made, unless the graph has been folded. */
HOT uint32_t
graph_clock(void)
{
    return graph->arena.top + graph->tape.next;
}

HOT uint64_t
paired(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

HOT KnownNode *
known_node(uint64_t first, uint64_t second, uint64_t third)
{
    uint64_t hash = (first + (second << 21 | second >> 43) + (third << 42 | third >> 22)) * 0x9E3779B97F4A7C15u;
    return &graph->known_nodes[hash >> (64 - KNOWN_NODE_BITS)];
}

/* A node with up to four data dependences, any of which may be 0. */
HOT Node
node_of(Site site, Node control, Node a, Node b, Node c, Node d)
{
    COUNT(graph->asked);
    if (graph->recalls) {
        uint64_t first = paired(site, control), second = paired(a, b), third = paired(c, d);
        const KnownNode *known = known_node(first, second, third);
        if (known->from[0] == first && known->from[1] == second && known->from[2] == third) {
            return known->made;
        }
    }
    COUNT(graph->made);
    return node_made(site, control, a, b, c, d);
}

HOT Node
node_join(Node a, Node b)
{
    return !a || !b || a == b ? a | b : node_of(JOIN_SITE, 0, a, b, 0, 0);
}

HOT Node
node_depending(Site site, Node control, const Dependences *deps)
{
    const Node *on = deps->on;
    return deps->count <= 4 ? node_of(site, control, on[0], on[1], on[2], on[3])
                            : node_new(site, control, on, deps->count);
}

static inline Node
dependences_join(const Dependences *deps)
{
    return deps->count > 1 ? node_depending(JOIN_SITE, 0, deps) : deps->on[0];
}

HOT void
depend(Dependences *deps, Node node)
{
    if (!node || (deps->count && deps->on[deps->count - 1] == node)) {
        return;
    }
    if (deps->count == MOST_DEPENDENCES) {
        deps->on[0] = dependences_join(deps);
        deps->on[1] = deps->on[2] = deps->on[3] = 0;
        deps->count = 1;
    }
    deps->on[deps->count++] = node;
}
