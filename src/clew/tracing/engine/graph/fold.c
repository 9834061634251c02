/* Empty the arena: replace each node that something still holds by the set of sites that it depends on.
 *
 * One pass down the arena marks what is reachable, and one pass up unites sets. A node's set overwrites its header.
 *
 * If nearly every union was known already, the program is going round its loops and the arena only adds work. Nodes
 * are then folded as they are made, until that has made too many sets.
 */
#include "graph/fold.h"

#define NURSERY_WORDS (1u << 19)
#define WORDS_PER_MISS 32

static inline void
mark(Node node)
{
    if (!(node & FOLDED)) {
        set_bit(graph->folding.marks, node);
    }
}

static void
mark_root(Node *node)
{
    graph->folding.root_count++;
    mark(*node);
}

static void
mark_reachable(void)
{
    uint64_t *marks = graph->folding.marks;
    for (size_t word = graph->arena.top / 64 + 1; word--;) {
        uint64_t below = word ? UINT64_MAX : UINT64_MAX - 1;
        while (marks[word] & below) {
            int bit = highest_bit(marks[word] & below);
            below &= ((uint64_t)1 << bit) - 1;
            Node node = (Node)(word * 64) + (Node)bit;
            for (Node *edge = node_edges(&graph->arena, node); edge < &graph->arena.words[node]; edge++) {
                mark(*edge);
            }
        }
    }
}

/* A forward slice also holds what nothing depends on. */
static void
mark_all(void)
{
    for (Node node = graph->arena.top - 1; node; node = node_before(&graph->arena, node)) {
        mark(node);
    }
}

static inline Node
next_marked(Node after)
{
    return next_bit(graph->folding.marks, after, graph->arena.top);
}

static inline Set
folded(Node node)
{
    return node & FOLDED ? node & ~FOLDED : graph->arena.words[node];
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
    if (*node & FOLDED || (*node && *node <= graph->folding.done)) {
        *node = FOLDED | set_move(&graph->sets, folded(*node));
    }
}

static void
collect_sets(Roots roots)
{
    if (sets_begin_move(&graph->sets)) {
        roots(replace_and_move);
        for (Node node = next_marked(graph->folding.done); node; node = next_marked(node)) {
            for (Node *edge = node_edges(&graph->arena, node); edge < &graph->arena.words[node]; edge++) {
                replace_and_move(edge);
            }
        }
        sets_end_move(&graph->sets);
    }
}

static void
unite(Roots roots)
{
    graph->folding.done = 0;
    if (sets_too_short(&graph->sets) || sets_crowded(&graph->sets)) {
        collect_sets(roots);
    }
    uint32_t until_check = 0;
    for (Node node = next_marked(0); node && !graph->failed; node = next_marked(node)) {
        Node *edge = &graph->arena.words[node - 1], *first = node_edges(&graph->arena, node);
        Set set = folded(*edge);
        while (edge > first) {
            set = set_union(&graph->sets, set, folded(*--edge));
        }
        Site site = node_site(&graph->arena, node);
        graph->arena.words[node] = site ? set_add(&graph->sets, set, site) : set;
        if (!(++until_check % 1024) && sets_crowded(&graph->sets)) {
            graph->folding.done = node;
            collect_sets(roots);
        }
    }
}

/* For a forward question a node is folded to 1 if a seed affects it, and otherwise to 0. */
static void
spread(void)
{
    size_t known = graph->affected_size;
    if (!graph_reserve(&graph->affected, &graph->affected_size, graph->sets.site_count, 1)) {
        return;
    }
    memset(graph->affected + known, 0, graph->affected_size - known);
    for (Node node = next_marked(0); node; node = next_marked(node)) {
        Set set = node_site(&graph->arena, node) == SEED_SITE;
        for (Node *edge = node_edges(&graph->arena, node); edge < &graph->arena.words[node]; edge++) {
            set |= folded(*edge);
        }
        graph->affected[node_site(&graph->arena, node)] |= (uint8_t)set;
        graph->arena.words[node] = set;
    }
}

static void
fold_arena(Roots roots)
{
    Arena *arena = &graph->arena;
    if (!(graph->folding.marks = bits_new(arena->top))) {
        graph_fail();
        return;
    }
    graph->folded = true;
    size_t misses = graph->sets.misses;
    graph->folding.root_count = 0;
    roots(mark_root);
    if (graph->sink.forward) {
        mark_all();
        spread();
    }
    else {
        mark_reachable();
        unite(roots);
    }
    free(graph->folding.marks);
    if (graph->failed) {
        return;
    }
    roots(replace);
    graph_set_eager(!graph->sink.forward && graph->sets.misses - misses < arena->top / WORDS_PER_MISS);
    arena->top = 1;
    graph->folding.walked = 0;
    /* A fold visits every root, so there must be more new nodes than that for the work to stay linear. */
    size_t limit = GREATER(LESSER(NURSERY_WORDS, graph->sink.budget / 8), 4 * graph->folding.root_count);
    graph->limit = (uint32_t)LESSER(limit, FOLDED / 2);
    if (graph->capacity > 2 * graph->limit + 65536) {
        graph->capacity = graph->limit;
        graph_grow();
    }
}

static void
hold_twin(Node *node)
{
    graph->failed |= *node && !table_put(graph->folding.held, *node, graph_twin(*node));
}

static void
visit_twins(NodeVisitor visit)
{
    EACH_ROW(row, &graph->twins.older) {
        visit(&row->word);
    }
}

void
fold(Roots roots)
{
    if (!graph->sink.keeps) {
        fold_arena(roots);
        return;
    }
    Table held = {0};
    graph->folding.held = &held;
    roots(hold_twin);
    graph->folding.held = NULL;
    table_clear(&graph->twins.older);
    graph->twins.older = held;
    graph->twins.first = graph->tape.next;
    graph->twins.recent.count = 0;
    fold_arena(visit_twins);
}

bool
fold_is_due(void)
{
    return graph->arena.top + graph->folding.walked > graph->limit || graph->twins.recent.count > graph->limit;
}

static void
become_twin(Node *node)
{
    *node = graph_twin(*node);
}

void
fold_from_now_on(Roots roots)
{
    graph->failed |= !graph->sink.folds;
    roots(become_twin);
    graph->sink.keeps = false;
    graph_set_eager(graph->eager);
}

void
fold_affected_sites(Roots roots, Words *sites)
{
    fold(roots);
    sites->failed |= graph->failed;
    for (Site site = FIRST_SITE; !sites->failed && site < graph->sets.site_count; site++) {
        if (graph->affected[site]) {
            words_add(sites, site);
        }
    }
}
