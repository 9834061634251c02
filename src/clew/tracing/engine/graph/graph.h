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

typedef struct {
    Arena arena;
    uint32_t capacity;
    uint32_t limit;    /* fold at the first probe past this */
    bool is_due;       /* the next probe is to fold, or to hand over the tape */
    Node control_mask; /* 0 to follow data alone */
    bool eager;        /* fold each node as it is made */
    bool folded, failed;
    Sink sink;
    Tape tape;
    struct {
        Node first; /* the earliest that has been made since the last fold */
        Words recent;
        Table older;
    } twins;
    struct {
        uint64_t *marks;
        size_t root_count;
        Table *held;   /* the twins of the roots */
        Node done;     /* nodes up to this one have their sets */
        size_t walked; /* by slices since the last fold. Each test of a suite may walk the same nodes again */
    } folding;
    uint8_t *affected; /* by site, for a forward question */
    size_t affected_size;
    Sets sets;
} Graph;

extern Graph *const graph;

typedef struct {
    uint32_t count;
    Node on[MOST_DEPENDENCES];
} Dependences;

#define DEPENDENCES(name) \
    Dependences name;     \
    name.count = 0

typedef void (*NodeVisitor)(Node *);

bool graph_open(Sink sink);
void graph_close(void);
bool graph_grow(void);
/* Memory has run out. The program goes on, and the engine does nothing more. */
void graph_fail(void);
/* As `reserve`, and the graph fails if that does. */
bool graph_reserve(void *array, size_t *capacity, size_t needed, size_t item_size);
Node graph_keep(Site site, Node control, const Node *on, uint32_t count);
/* The node that stands for this one in the sink that folds. */
Node graph_twin(Node node);
Node graph_add(Site site, Node control, const Node *on, uint32_t count);
Node graph_add_folded(Site site, Node control, const Node *on, uint32_t count);

HOT bool
was_made_from(const Making *making, const Node from[REMEMBERED])
{
    return !((making->from[0] ^ from[0]) | (making->from[1] ^ from[1]) | (making->from[2] ^ from[2]) |
             (making->from[3] ^ from[3]) | !making->made);
}

/* It changes whenever a node is made, unless the graph has been folded. */
HOT uint32_t
graph_clock(void)
{
    return graph->arena.top + graph->tape.next;
}

HOT Node
node_to_fold(Site site, Node control, const Node *on, uint32_t count)
{
    control &= graph->control_mask;
    if (!graph->eager) {
        return graph_add(site, control, on, count);
    }
    if (site && count < REMEMBERED) {
        Node from[REMEMBERED] = {control, count > 0 ? on[0] : 0, count > 1 ? on[1] : 0, count > 2 ? on[2] : 0};
        Making *latest = graph->sets.memories[site].latest;
        if (was_made_from(&latest[0], from)) {
            return latest[0].made;
        }
        if (was_made_from(&latest[1], from)) {
            return latest[1].made;
        }
    }
    return graph_add_folded(site, control, on, count);
}

HOT Node
node_new(Site site, Node control, const Node *on, uint32_t count)
{
    return graph->sink.keeps ? graph_keep(site, control, on, count) : node_to_fold(site, control, on, count);
}

HOT Node
node_join(Node a, Node b)
{
    if (!a || !b || a == b) {
        return a | b;
    }
    if (graph->sink.keeps) {
        return graph_keep(JOIN_SITE, 0, (Node[]){a, b}, 2);
    }
    return graph->eager ? FOLDED | set_union(&graph->sets, a & ~FOLDED, b & ~FOLDED)
                        : graph_add(JOIN_SITE, 0, (Node[]){a, b}, 2);
}

static inline Node
dependences_join(const Dependences *deps)
{
    return deps->count > 1 ? node_new(JOIN_SITE, 0, deps->on, deps->count) : deps->count ? deps->on[0] : 0;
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
