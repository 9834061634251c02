/* Adding nodes, to the tape, to the arena or straight to a set. */
#include "graph/graph.h"

/* Short runs never fold, and long ones fold while their nodes are still in the cache. */
#define FIRST_FOLD_BYTES (4u << 20)

void
graph_fail(void)
{
    graph->failed = true;
}

bool
graph_reserve(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    bool ok = reserve(array, capacity, needed, item_size);
    graph->failed |= !ok;
    return ok;
}

/* Sets may have moved since it was last eager. */
void
graph_set_eager(bool eager)
{
    graph->eager = eager;
    graph->recalls = eager && !graph->sink.keeps;
    if (eager) {
        memset(graph->known_nodes, 0, sizeof graph->known_nodes);
    }
}

/* Only a fold can collect sets, or make them taller. */
static void
heed_sets(void)
{
    graph_set_eager(false);
    graph->failed |= graph->sets.failed;
}

void
graph_close(void)
{
    free(graph->arena.words);
    free(graph->affected);
    free(graph->tape.words);
    free(graph->tape.ends.at);
    free(graph->twins.recent.at);
    table_clear(&graph->twins.older);
    memset(graph, 0, offsetof(Graph, sets));
    sets_clear(&graph->sets, 0);
}

bool
graph_open(Sink sink)
{
    graph_close();
    size_t bytes = LESSER(sink.budget / 2, FIRST_FOLD_BYTES);
    graph->sink = sink;
    graph->arena.top = 1;
    graph->limit = (uint32_t)(bytes / sizeof(Node));
    graph->control_mask = sink.data_only ? 0 : UINT32_MAX;
    graph->sets.alarm = heed_sets;
    graph->sets.budget = sink.budget / 3;
    if (!sets_add_sites(&graph->sets, 0) || !graph_grow()) {
        return false;
    }
    graph->arena.words[0] = 0;
    if (sink.keeps) { /* node 0 takes up room like any other */
        node_new(JOIN_SITE, 0, NULL, 0);
    }
    return !graph->failed;
}

/* One instruction may make any number of nodes, and folding has to wait for its end. */
bool
graph_grow(void)
{
    size_t capacity = graph->capacity + graph->capacity / 2 + 65536;
    uint32_t *words = capacity < FOLDED ? realloc(graph->arena.words, capacity * sizeof(Node)) : NULL;
    if (!words) {
        graph_fail();
        return false;
    }
    graph->arena.words = words;
    graph->capacity = (uint32_t)capacity;
    return true;
}

Node
graph_twin(Node node)
{
    if (!graph->sink.keeps || !node || graph->failed) {
        return node;
    }
    return node >= graph->twins.first ? graph->twins.recent.at[node - graph->twins.first]
                                      : table_get(&graph->twins.older, node);
}

HOT Node
add_to_arena(Site site, Node control, const Node *on, uint32_t count)
{
    Arena *arena = &graph->arena;
    ASSERT(site < graph->sets.site_count && count <= MOST_DEPENDENCES);
    if (arena->top + MOST_DEPENDENCES + 2 > graph->capacity && !graph_grow()) {
        return 0;
    }
    uint32_t *word = arena->words + arena->top, given = count;
    count = 0;
    for (uint32_t i = 0; i < given; i++) {
        ASSERT(on[i] & FOLDED || on[i] < arena->top || graph->failed);
        word[count] = on[i];
        count += on[i] != 0;
    }
    word[count] = control & graph->control_mask;
    word[count + 1] = site << COUNT_BITS | count;
    arena->top += count + 2;
    graph->is_due |= arena->top > graph->limit;
    return arena->top - 1;
}

static OUT_OF_LINE Node
add_to_sets(Site site, Node control, Node a, Node b, Node c, Node d)
{
    uint64_t first = paired(site, control), second = paired(a, b), third = paired(c, d);
    KnownNode *known = known_node(first, second, third);
    if (known->from[0] == first && known->from[1] == second && known->from[2] == third) {
        return known->made;
    }
    Sets *sets = &graph->sets;
    Node all[] = {control & graph->control_mask, a, b, c, d};
    Set set = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        set = set_union(sets, set, all[i] & ~FOLDED);
    }
    *known = (KnownNode){{first, second, third}, FOLDED | (site ? set_add(sets, set, site) : set), 0};
    return known->made;
}

static Node
add_folding(Site site, Node control, const Node *on, uint32_t count)
{
    if (!graph->eager) {
        return add_to_arena(site, control, on, count);
    }
    Node first[4] = {0};
    for (uint32_t i = 0; i < count; i++) {
        first[i % 4] = i < 4 ? on[i] : add_to_sets(JOIN_SITE, 0, first[i % 4], on[i], 0, 0);
    }
    return add_to_sets(site, control, first[0], first[1], first[2], first[3]);
}

static OUT_OF_LINE void
add_twin(Site site, Node control, const Node *on, uint32_t count)
{
    Node twins[MOST_DEPENDENCES];
    for (uint32_t i = 0; i < count; i++) {
        twins[i] = graph_twin(on[i]);
    }
    Node twin = graph->failed ? 0 : add_folding(site, graph_twin(control), twins, count);
    words_add(&graph->twins.recent, twin);
    graph->failed |= graph->twins.recent.failed;
}

static COLD void
end_chunk(Tape *tape)
{
    words_add(&tape->ends, (uint32_t)tape->top);
    graph->failed |= tape->ends.failed || tape->top > UINT32_MAX / 2 || tape->next >= MOST_NODES;
    graph->is_due = true;
}

HOT Node
add_to_tape(Site site, Node control, const Node *on, uint32_t count)
{
    Tape *tape = &graph->tape;
    size_t needed = tape->top + MOST_DEPENDENCES + 2;
    ASSERT(site < graph->sets.site_count && count <= MOST_DEPENDENCES);
    if (needed > tape->capacity && !graph_reserve(&tape->words, &tape->capacity, needed, sizeof(uint32_t))) {
        return 0;
    }
    Node node = tape->next++;
    uint32_t *word = tape->words + tape->top, written = 0;
    for (uint32_t i = 0; i < count; i++) {
        ASSERT(on[i] < node || graph->failed);
        word[written] = edge_written(node, on[i]);
        written += on[i] != 0;
    }
    word[written] = edge_written(node, control);
    word[written + 1] = site << COUNT_BITS | written;
    tape->top += written + 2;
    if (!(tape->next % CHUNK_NODES)) {
        end_chunk(tape);
    }
    if (graph->sink.folds) {
        add_twin(site, control, on, count);
    }
    return node;
}

OUT_OF_LINE Node
node_made(Site site, Node control, Node a, Node b, Node c, Node d)
{
    if (graph->recalls) {
        return add_to_sets(site, control, a, b, c, d);
    }
    Node on[] = {a, b, c, d};
    if (graph->sink.keeps) {
        return c | d ? add_to_tape(site, control, on, 4) : add_to_tape(site, control, on, 2);
    }
    return add_to_arena(site, control, on, 4);
}

Node
node_new(Site site, Node control, const Node *on, uint32_t count)
{
    return graph->sink.keeps ? add_to_tape(site, control, on, count) : add_folding(site, control, on, count);
}
