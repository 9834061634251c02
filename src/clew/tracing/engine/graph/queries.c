#include "graph/queries.h"

static uint64_t *
bits_of(const Words *members, uint32_t limit)
{
    uint64_t *bits = bits_new(limit);
    for (size_t i = 0; bits && i < members->count; i++) {
        set_bit(bits, members->at[i] < limit ? members->at[i] : 0);
    }
    return bits;
}

static inline void
meet(Node node, uint64_t *seen, Words *folded)
{
    node &FOLDED ? words_add(folded, node & ~FOLDED) : set_bit(seen, node);
}

/* The roots and all that they depend on. The sets of FOLDED nodes go to `folded`. NULL if there is no memory. */
static uint64_t *
nodes_behind(const Arena *arena, const Words *roots, Words *folded)
{
    uint64_t *seen = bits_new(arena->top);
    for (size_t i = 0; seen && i < roots->count; i++) {
        meet(roots->at[i], seen, folded);
    }
    for (Node node = arena->top; seen && (node = previous_bit(seen, node));) {
        EACH_EDGE(edge, arena, node) {
            meet(*edge, seen, folded);
        }
    }
    return seen;
}

#define EACH_NODE(node, nodes, arena) \
    for (Node node = next_bit(nodes, 0, (arena)->top); node; node = next_bit(nodes, node, (arena)->top))

size_t
query_slice(const Query *query, const Words *roots, Words *answer)
{
    const Arena *arena = &query->arena;
    Words folded = {0};
    size_t walked = 0;
    uint64_t *nodes = nodes_behind(arena, roots, &folded), *sites = bits_new(query->site_count);
    uint64_t *seen = bits_new(folded.count ? query->sets->table.count : 0);
    if (!(answer->failed |= !nodes || !sites || !seen || folded.failed)) {
        EACH_NODE(node, nodes, arena) {
            set_bit(sites, node_site(arena, node));
            walked++;
        }
        for (size_t i = 0; i < folded.count; i++) {
            set_gather(query->sets, folded.at[i], sites, seen);
        }
        words_add_bits(answer, sites, query->site_count);
    }
    free(folded.at);
    free(nodes);
    free(sites);
    free(seen);
    return walked;
}

/* A node, and how a search came to it. */
typedef struct {
    Site site, by;
    bool is_control;
    Node node;
} Arrival;

typedef struct {
    Arrival *at;
    size_t count, capacity;
} Arrivals;

static inline void
arrive(Arrivals *arrivals, Arrival arrival, Words *answer)
{
    answer->failed |= !reserve(&arrivals->at, &arrivals->capacity, arrivals->count + 1, sizeof arrival);
    if (arrival.node && !answer->failed) {
        arrivals->at[arrivals->count++] = arrival;
    }
}

/* One execution of an instruction may make several nodes. Each after the first begins with the one before. */
static bool
continues_execution(const Arena *arena, Node node)
{
    uint32_t count = node_count(arena, node);
    Node first = count ? node_edges(arena, node)[0] : 0;
    if (first && !node_site(arena, first)) {
        for (uint32_t i = 0; i < node_count(arena, first); i++) {
            if (node_site(arena, node_edges(arena, first)[i]) == node_site(arena, node)) {
                return !node_edges(arena, node)[count];
            }
        }
    }
    return first && node_site(arena, first) == node_site(arena, node);
}

static int
compare_ways(const Arrival *a, const Arrival *b)
{
    int64_t sites = (int64_t)a->site - b->site, by = (int64_t)a->by - b->by;
    return (int)(sites ? sites : by ? by : a->is_control - b->is_control);
}

static int
compare_arrivals(const void *first, const void *second)
{
    const Arrival *a = first, *b = second;
    int ways = compare_ways(a, b);
    return ways ? ways : (a->node < b->node) - (a->node > b->node);
}

static void
add_grouped(Arrivals arrivals, Words *answer)
{
    if (arrivals.count) {
        qsort(arrivals.at, arrivals.count, sizeof(Arrival), compare_arrivals);
    }
    for (size_t start = 0, end = 0; start < arrivals.count;) {
        const Arrival *first = &arrivals.at[start];
        while (end < arrivals.count && !compare_ways(first, &arrivals.at[end])) {
            end++;
        }
        words_add(answer, first->site);
        words_add(answer, first->by);
        words_add(answer, first->is_control);
        words_add(answer, (uint32_t)(end - start));
        while (start < end) {
            words_add(answer, arrivals.at[start++].node);
        }
    }
}

void
query_causes(const Query *query, const Words *roots, const Words *inside, Words *answer)
{
    const Arena *arena = &query->arena;
    uint64_t *is_inside = bits_of(inside, query->site_count), *seen = bits_new(arena->top);
    uint32_t *executions = calloc(query->site_count + 1, sizeof *executions);
    Arrivals by_data = {0}, by_control = {0}, causes = {0};
    answer->failed |= !is_inside || !seen || !executions;
    for (size_t i = 0; i < roots->count; i++) {
        arrive(&by_data, (Arrival){.node = roots->at[i]}, answer);
    }
    /* Data goes first, so that a node which is reached both ways counts as data. */
    while (!answer->failed && (by_data.count || by_control.count)) {
        Arrival here = by_data.count ? by_data.at[--by_data.count] : by_control.at[--by_control.count];
        if (has_bit(seen, here.node)) {
            continue;
        }
        set_bit(seen, here.node);
        Site site = here.site = node_site(arena, here.node);
        if (site && !has_bit(is_inside, site)) {
            arrive(&causes, here, answer);
            continue;
        }
        executions[site] += site && !continues_execution(arena, here.node);
        for (uint32_t i = 0, count = node_count(arena, here.node); i <= count; i++) {
            bool is_control = here.is_control || i == count;
            Arrival next = {0, site ? site : here.by, is_control, node_edges(arena, here.node)[i]};
            arrive(is_control ? &by_control : &by_data, next, answer);
        }
    }
    for (size_t i = 0; !answer->failed && i < inside->count; i++) {
        words_add(answer, executions[LESSER(inside->at[i], query->site_count)]);
    }
    add_grouped(causes, answer);
    void *used[] = {is_inside, seen, executions, by_data.at, by_control.at, causes.at};
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        free(used[i]);
    }
}

static bool
is_data_of(const Arena *arena, Node cause, Node node)
{
    for (uint32_t i = 0; i < node_count(arena, node); i++) {
        if (node_edges(arena, node)[i] == cause) {
            return true;
        }
    }
    return false;
}

/* Breadth first. `from` has the way back to a root, which is from itself. */
void
query_path(const Query *query, const Words *roots, const Words *sites, bool follows_control, Words *answer)
{
    const Arena *arena = &query->arena;
    uint64_t *targets = bits_of(sites, query->site_count);
    Node *from = calloc(arena->top / 2 + 1, sizeof *from), found = 0;
    Words queue = {.failed = !targets || !from};
    for (size_t i = 0; !queue.failed && i < roots->count; i++) {
        words_add(&queue, OF_NODE(from, roots->at[i]) = roots->at[i]);
    }
    for (size_t next = 0; !found && next < queue.count; next++) {
        Node node = queue.at[next];
        found = node_site(arena, node) && has_bit(targets, node_site(arena, node)) ? node : 0;
        for (uint32_t i = 0; node && i < node_count(arena, node) + follows_control; i++) {
            Node cause = node_edges(arena, node)[i];
            if (cause && !OF_NODE(from, cause)) {
                OF_NODE(from, cause) = node;
                words_add(&queue, cause);
            }
        }
    }
    answer->failed |= queue.failed;
    for (Node node = found, effect; node && !answer->failed; node = effect == node ? 0 : effect) {
        if (node_site(arena, node)) {
            words_add(answer, node);
            words_add(answer, node_site(arena, node));
            words_add(answer, false);
        }
        if ((effect = OF_NODE(from, node)) != node && !is_data_of(arena, node, effect) && !answer->failed) {
            answer->at[answer->count - 1] = true;
        }
    }
    free(targets);
    free(from);
    free(queue.at);
}

/* The nearest sites that something depends on. */
typedef struct {
    Set data, control;
} Nearest;

static inline void
add_edges(Sets *sets, const Arena *arena, Nearest *nearest, const Nearest *joins, Node node)
{
    for (uint32_t i = 0, count = node_count(arena, node); i <= count; i++) {
        Node cause = node_edges(arena, node)[i];
        Site site = node_site(arena, cause);
        Nearest more = site ? (Nearest){set_add(sets, 0, site), 0} : OF_NODE(joins, cause);
        Set *data = i < count ? &nearest->data : &nearest->control;
        *data = set_union(sets, *data, more.data);
        nearest->control = set_union(sets, nearest->control, more.control);
    }
}

static void
add_counted(const Sets *sets, Set set, Words *answer)
{
    words_add(answer, 0);
    size_t start = answer->count;
    set_list(sets, set, answer);
    if (!answer->failed) {
        answer->at[start - 1] = (uint32_t)(answer->count - start);
    }
}

void
query_edges(const Query *query, const Words *roots, Words *answer)
{
    const Arena *arena = &query->arena;
    Sets *sets = calloc(1, sizeof *sets);
    uint64_t *nodes = nodes_behind(arena, roots, NULL);
    uint64_t *reached = bits_new(query->site_count);
    Nearest *joins = calloc(arena->top / 2 + 1, sizeof *joins), *sites = calloc(query->site_count + 1, sizeof *sites);
    if (!(answer->failed |=
          !sets || !nodes || !reached || !joins || !sites || !sets_add_sites(sets, query->site_count))) {
        sets_clear(sets, SIZE_MAX);
        EACH_NODE(node, nodes, arena) {
            Site site = node_site(arena, node);
            set_bit(reached, site);
            add_edges(sets, arena, site ? &sites[site] : &OF_NODE(joins, node), joins, node);
        }
        for (Site site = 0; (site = next_bit(reached, site, query->site_count));) {
            words_add(answer, site);
            add_counted(sets, sites[site].data, answer);
            add_counted(sets, sites[site].control, answer);
        }
        answer->failed |= sets->failed;
        sets_clear(sets, 0);
        free(sets->singles);
    }
    void *used[] = {sets, nodes, reached, joins, sites};
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        free(used[i]);
    }
}
