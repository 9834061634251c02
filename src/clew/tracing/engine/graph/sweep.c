/* Edges point backward, so one pass marks every node behind the roots. A mark says which site needed the node.
 *
 * The marked nodes are copied to an excerpt, until that has used its budget. From there on it is thinned: it takes only
 * the surroundings of each site's last few executions, which hold the rare laps of a loop and its first ones. A node
 * whose effect was left out becomes a cause of another execution of that effect's site. So an excerpt has every site
 * of the slice, and an edge from one site to another only if the run had one.
 */
#include "graph/sweep.h"

#define RARE 4      /* executions of each site that are always kept */
#define WINDOW 192u /* nodes that are kept on either side of those */
#define MOST_BUDGETS 3

/* A mark is a site and these flags, or ROOT. */
#define REACHED 1u
#define BY_CONTROL 2u
#define MARK_BITS 2
#define ROOT UINT32_MAX

typedef struct {
    Node name;
    uint32_t header, edges;
    uint32_t host;            /* what adopts it if it has no effect in the excerpt, with BY_CONTROL as in a mark */
    uint32_t orphan, sibling; /* the first that it adopted, and the next that its host did */
    bool has_effect;
} Kept;

typedef struct {
    Sweep *asked;
    Table *waiting; /* for each chunk, the marks that later ones have left */
    uint32_t marks[CHUNK_NODES];
    uint8_t wanted[CHUNK_NODES];
    bool wants_some, failed;
    Kept *kept; /* newest first, from 1 */
    size_t kept_count, kept_capacity;
    Words edges;
    uint32_t *oldest; /* the last that was kept of each site */
} Sweeper;

static COLD void
want_around(Sweeper *sweeper, uint32_t place)
{
    uint32_t reach = sweeper->kept_count < MOST_BUDGETS * sweeper->asked->budget ? WINDOW : 0;
    uint32_t first = place - LESSER(place, reach);
    memset(sweeper->wanted + first, true, LESSER(place + reach + 1, CHUNK_NODES) - first);
    sweeper->wants_some = sweeper->asked->budget > 0;
}

static bool
mark_chunk(Sweeper *sweeper, const Chunk *given)
{
    const Chunk chunk = *given;
    uint32_t *marks = sweeper->marks, *reached = sweeper->asked->reached.at, *ran = sweeper->asked->ran.at;
    uint32_t follows_control = sweeper->asked->follows_control;
    size_t end = chunk.size;
    for (uint32_t place = chunk.count; place--;) {
        uint32_t header = chunk_back(&chunk, &end), count = header & MOST_DEPENDENCES, mark = marks[place];
        if (end == SIZE_MAX) {
            return false;
        }
        Site site = header >> COUNT_BITS;
        ran[site]++;
        if (!mark) {
            continue;
        }
        if (reached[site]++ < RARE) {
            want_around(sweeper, place);
        }
        mark = site || mark == ROOT ? site << MARK_BITS | REACHED : mark;
        for (uint32_t i = 0; i < count + follows_control; i++) {
            uint32_t word = chunk.words[end + i], passed = i < count ? mark : mark | BY_CONTROL;
            if (0u - word - 1 < place) {
                marks[place + word] = passed;
            }
            else if (word && word < chunk.first) {
                sweeper->failed |= !table_put(&sweeper->waiting[word >> CHUNK_BITS], word, passed);
            }
            else if (word) {
                return false;
            }
        }
    }
    return !end;
}

static void
keep_chunk(Sweeper *sweeper, const Chunk *chunk)
{
    size_t end = chunk->size;
    for (uint32_t place = chunk->count; place--;) {
        uint32_t header = chunk_back(chunk, &end), count = header & MOST_DEPENDENCES, mark = sweeper->marks[place];
        Node node = chunk->first + place;
        if (!mark || (!sweeper->wanted[place] && sweeper->kept_count > sweeper->asked->budget)) {
            continue;
        }
        if (!reserve(&sweeper->kept, &sweeper->kept_capacity, sweeper->kept_count + 2, sizeof(Kept))) {
            sweeper->failed = true;
            return;
        }
        uint32_t host = mark == ROOT ? 0 : sweeper->oldest[mark >> MARK_BITS] << MARK_BITS | (mark & BY_CONTROL);
        sweeper->kept[++sweeper->kept_count] = (Kept){node, header, (uint32_t)sweeper->edges.count, host, 0, 0, false};
        for (uint32_t i = 0; i <= count; i++) {
            bool is_followed = i < count || sweeper->asked->follows_control;
            words_add(&sweeper->edges, is_followed ? edge_read(node, chunk->words[end + i]) : 0);
        }
        if (header >> COUNT_BITS || mark == ROOT) {
            sweeper->oldest[header >> COUNT_BITS] = (uint32_t)sweeper->kept_count;
        }
    }
}

/* The number of a kept node, or 0. It is at most as far from its effect as it was on the tape. */
static uint32_t
find_kept(const Sweeper *sweeper, size_t effect, Node node)
{
    size_t low = effect, high = LESSER(sweeper->kept_count, effect + (sweeper->kept[effect].name - node));
    while (low < high) {
        size_t middle = (low + high) / 2;
        sweeper->kept[middle].name > node ? (low = middle + 1) : (high = middle);
    }
    return sweeper->kept[low].name == node ? (uint32_t)low : 0;
}

static void
link_kept(Sweeper *sweeper)
{
    for (uint32_t number = 1; number <= sweeper->kept_count; number++) {
        Kept *kept = &sweeper->kept[number], *host = &sweeper->kept[kept->host >> MARK_BITS];
        if (!kept->has_effect && kept->host >> MARK_BITS) {
            kept->sibling = host->orphan;
            host->orphan = number;
        }
        for (uint32_t i = 0; i <= (kept->header & MOST_DEPENDENCES); i++) {
            uint32_t *edge = &sweeper->edges.at[kept->edges + i];
            *edge = *edge ? find_kept(sweeper, number, *edge) : 0;
            sweeper->kept[*edge].has_effect = true;
        }
    }
}

static Node
write_node(Words *arena, Site site, Node control, const Node *data, uint32_t given)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < given; i++) {
        if (data[i]) {
            words_add(arena, data[i]);
            count++;
        }
    }
    words_add(arena, control);
    words_add(arena, site << COUNT_BITS | count);
    return (Node)arena->count - 1;
}

/* From here on a kept node's `name` is its place in the arena. */
static void
write_kept(Sweeper *sweeper, Kept *kept)
{
    Words *arena = &sweeper->asked->arena;
    Node data[MOST_DEPENDENCES + 1], adopted = 0;
    uint32_t *edges = &sweeper->edges.at[kept->edges], count = kept->header & MOST_DEPENDENCES;
    Node control = sweeper->kept[edges[count]].name;
    for (uint32_t i = 0; i < count; i++) {
        data[i] = sweeper->kept[edges[i]].name;
    }
    for (Kept *orphan = &sweeper->kept[kept->orphan]; orphan != sweeper->kept;
         orphan = &sweeper->kept[orphan->sibling]) {
        bool by_control = orphan->host & BY_CONTROL;
        adopted = write_node(arena, JOIN_SITE, by_control ? orphan->name : 0, (Node[]){adopted, orphan->name},
                             2 - by_control);
    }
    data[count++] = adopted;
    if (count > MOST_DEPENDENCES && data[--count]) {
        data[count - 1] = write_node(arena, JOIN_SITE, 0, &data[count - 1], 2);
    }
    words_add(&sweeper->asked->names, kept->name);
    kept->name = write_node(arena, kept->header >> COUNT_BITS, control, data, count);
    words_add(&sweeper->asked->places, kept->name);
}

static bool
sweep_chunks(Sweeper *sweeper)
{
    Sweep *asked = sweeper->asked;
    size_t root = asked->roots ? asked->roots->count : 0;
    for (uint32_t number = (asked->node_count - 1) / CHUNK_NODES + 1; number-- && !sweeper->failed;) {
        Node first = number * CHUNK_NODES;
        Chunk chunk = {NULL, 0, first, LESSER(asked->node_count - first, CHUNK_NODES), asked->site_count};
        if (asked->roots && !sweeper->waiting[number].count && !(root && asked->roots->at[root - 1] >= first)) {
            continue;
        }
        if (!asked->load(asked->source, number, &chunk)) {
            return false;
        }
        memset(sweeper->marks, asked->roots ? 0 : UINT8_MAX, chunk.count * sizeof *sweeper->marks);
        memset(sweeper->wanted, sweeper->wants_some = false, chunk.count);
        sweeper->marks[0] *= number > 0; /* node 0 is none */
        EACH_ROW(row, &sweeper->waiting[number]) {
            sweeper->marks[row->node - first] = row->word;
        }
        table_clear(&sweeper->waiting[number]);
        for (; root && asked->roots->at[root - 1] >= first; root--) {
            sweeper->marks[asked->roots->at[root - 1] % CHUNK_NODES] = ROOT;
            want_around(sweeper, asked->roots->at[root - 1] % CHUNK_NODES);
        }
        if ((asked->is_damaged = !mark_chunk(sweeper, &chunk))) {
            return false;
        }
        if (sweeper->wants_some || (asked->budget && sweeper->kept_count <= asked->budget)) {
            keep_chunk(sweeper, &chunk);
        }
    }
    return !sweeper->failed && !sweeper->edges.failed;
}

bool
sweep(Sweep *asked)
{
    Sweeper *sweeper = calloc(1, sizeof *sweeper);
    uint32_t chunk_count = asked->node_count / CHUNK_NODES + 1;
    if (!sweeper) {
        return false;
    }
    sweeper->asked = asked;
    bool ok = (asked->reached.at = calloc(asked->reached.count = asked->site_count, sizeof(uint32_t))) &&
              (asked->ran.at = calloc(asked->ran.count = asked->site_count, sizeof(uint32_t))) &&
              (sweeper->oldest = calloc(asked->site_count, sizeof(uint32_t))) &&
              (sweeper->waiting = calloc(chunk_count, sizeof(Table))) &&
              (sweeper->kept = calloc(sweeper->kept_capacity = 1, sizeof(Kept))) && sweep_chunks(sweeper);
    if (ok) {
        link_kept(sweeper);
        words_add(&asked->arena, 0);
        for (size_t number = sweeper->kept_count; number; number--) {
            write_kept(sweeper, &sweeper->kept[number]);
        }
    }
    for (uint32_t number = 0; sweeper->waiting && number < chunk_count; number++) {
        table_clear(&sweeper->waiting[number]);
    }
    void *used[] = {sweeper->oldest, sweeper->waiting, sweeper->kept, sweeper->edges.at, sweeper};
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        free(used[i]);
    }
    return ok && !asked->arena.failed && !asked->names.failed && !asked->places.failed;
}
