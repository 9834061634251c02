/* Empty the arena: replace each node that something still holds by the set of sites that it depends on.
 *
 * One pass down the arena marks what is reachable, and parts it into *groups*. A node that only one group depends on is
 * a member of that group, and any other is the head of its own. Only heads need sets. One pass up makes those, and a
 * head's set overwrites its header.
 *
 * If nearly every union was known already, the program is going round its loops and the arena only adds work. Nodes
 * are then folded as they are made, until that has made too many sets. To tell, each node has to be a head. So there
 * are groups only where a slice has been taken since the last fold, as a run of tests is always moving on.
 */
#include "graph/fold.h"

#define NURSERY_WORDS (1u << 19)
#define WORDS_PER_MISS 32

typedef struct Member {
    Node head, next;
} Member;

static inline Member *
member(Node node)
{
    return &OF_NODE(graph->folding.members, node);
}

static inline bool
is_head(Node node)
{
    return member(node)->head == node;
}

/* `user` is the head of a group that depends on the node. */
static inline void
mark(Node node, Node user)
{
    if (node && !(node & FOLDED)) {
        bool is_shared = has_bit(graph->folding.marks, node) && member(node)->head != user;
        *member(node) = (Member){is_shared || !graph->folding.walked ? node : user, 0};
        set_bit(graph->folding.marks, node);
    }
}

static void
mark_root(Node *node)
{
    graph->folding.root_count++;
    mark(*node, *node);
}

static void
mark_reachable(void)
{
    for (Node node = graph->arena.top; (node = previous_bit(graph->folding.marks, node));) {
        Node head = member(node)->head;
        if (head != node) {
            member(node)->next = member(head)->next;
            member(head)->next = node;
        }
        EACH_EDGE(edge, &graph->arena, node) {
            mark(*edge, head);
        }
    }
}

/* A forward slice also holds what nothing depends on. */
static void
mark_all(void)
{
    for (Node node = graph->arena.top - 1; node; node = node_before(&graph->arena, node)) {
        mark(node, node);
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
    if (*node & FOLDED || (*node && *node <= graph->folding.done && is_head(*node))) {
        *node = FOLDED | set_move(&graph->sets, folded(*node));
    }
}

static void
collect_sets(Roots roots)
{
    if (sets_begin_move(&graph->sets)) {
        roots(replace_and_move);
        for (Node node = next_marked(0); node; node = next_marked(node)) {
            if (member(node)->head > graph->folding.done) {
                EACH_EDGE(edge, &graph->arena, node) {
                    replace_and_move(edge);
                }
            }
        }
        sets_end_move(&graph->sets);
    }
}

static Set
set_of_group(Node head, Words *sites)
{
    Set set = 0;
    sites->count = 0;
    for (Node node = head; node; node = member(node)->next) {
        EACH_EDGE(edge, &graph->arena, node) {
            if (*edge & FOLDED || (*edge && is_head(*edge))) {
                set = set_union(&graph->sets, set, folded(*edge));
            }
        }
        if (node_site(&graph->arena, node)) {
            words_add(sites, node_site(&graph->arena, node));
        }
    }
    graph->failed |= sites->failed;
    return set_add_all(&graph->sets, set, sites);
}

static void
unite(Roots roots)
{
    Words sites = {0};
    graph->folding.done = 0;
    if (sets_too_short(&graph->sets) || sets_crowded(&graph->sets)) {
        collect_sets(roots);
    }
    for (Node node = next_marked(0); node && !graph->failed; node = next_marked(node)) {
        if (is_head(node)) {
            if (sets_crowded(&graph->sets)) {
                collect_sets(roots);
            }
            graph->arena.words[node] = set_of_group(node, &sites);
            graph->folding.done = node;
        }
    }
    free(sites.at);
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
        EACH_EDGE(edge, &graph->arena, node) {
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
    size_t misses = graph->sets.misses;
    graph->folding.marks = bits_new(arena->top);
    graph->folding.members = malloc((arena->top / 2 + 1) * sizeof(Member));
    if (!(graph->failed |= !graph->folding.marks || !graph->folding.members)) {
        graph->folded = true;
        graph->folding.root_count = 0;
        roots(mark_root);
        graph->sink.forward ? mark_all() : mark_reachable();
        graph->sink.forward ? spread() : unite(roots);
    }
    free(graph->folding.marks);
    free(graph->folding.members);
    if (graph->failed) {
        return;
    }
    roots(replace);
    bool is_looping = !graph->folding.walked && graph->sets.misses - misses < arena->top / WORDS_PER_MISS;
    graph_set_eager(is_looping && !graph->sink.forward);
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
