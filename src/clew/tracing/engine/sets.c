/* A trie's cell is four words: 128 sites in a leaf, or four smaller tries. All tries have the same height. */
#include "graph.h"

#define FAN 4
#define LEAF_SITES 128

typedef struct {
    uint32_t part[FAN];
    uint32_t place; /* its height and its first site, so that one number never stands for two things */
} Cell;

typedef struct {
    Cell *cells;
    size_t count, capacity;
    Set *index; /* open addressing, at most half full */
    size_t index_size;
} Table;

Site site_count = 1;
size_t set_misses;
int set_height;
SiteMemory *site_memories;
KnownUnion known_unions[KNOWN_UNIONS];

static Table table, old;
static int old_height;
static Set *moved;
static size_t survivors;
static size_t memory_count;

static uint64_t
span(int height)
{
    return (uint64_t)LEAF_SITES << 2 * height;
}

static Set *
find(const Cell *cell)
{
    uint64_t hash = cell->place;
    for (int i = 0; i < FAN; i++) {
        hash = (hash + cell->part[i]) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    for (;; hash++) {
        Set *entry = &table.index[hash & (table.index_size - 1)];
        if (!*entry || !memcmp(&table.cells[*entry], cell, sizeof *cell)) {
            return entry;
        }
    }
}

static bool
make_room(void)
{
    if (2 * table.count >= table.index_size) {
        size_t size = Py_MAX(2 * table.index_size, 4096);
        Set *index = size <= FOLDED ? calloc(size, sizeof *index) : NULL;
        if (!index) {
            graph_fail();
            return false;
        }
        free(table.index);
        table.index = index;
        table.index_size = size;
        for (Set set = 1; set < table.count; set++) {
            *find(&table.cells[set]) = set;
        }
    }
    return reserve(&table.cells, &table.capacity, table.count + 1, sizeof(Cell));
}

static Set
intern(const Cell *cell)
{
    if (graph.failed || !make_room()) {
        return 0;
    }
    Set *entry = find(cell);
    if (!*entry) {
        table.cells[table.count] = *cell;
        *entry = (Set)table.count++;
    }
    return *entry;
}

static void
begin_table(void)
{
    table = (Table){.count = 1};
    memset(known_unions, 0, sizeof known_unions);
    if (site_memories) {
        memset(site_memories, 0, memory_count * sizeof *site_memories);
    }
}

void
sets_clear(void)
{
    free(table.cells);
    free(table.index);
    begin_table();
    survivors = 0;
    set_height = 0;
}

static Set
set_of_at(Site site, int height)
{
    uint32_t within = (uint32_t)(site % span(height));
    Cell cell = {.place = site - within + (uint32_t)height};
    if (height) {
        cell.part[within / span(height - 1)] = set_of_at(site, height - 1);
    }
    else {
        cell.part[within / 32] = 1u << within % 32;
    }
    return intern(&cell);
}

Set
set_add(Set set, Site site)
{
    SiteMemory *memory = &site_memories[site];
    memory->alone = memory->alone ? memory->alone : set_of_at(site, set_height);
    return set_union(set, memory->alone);
}

/* Number some more sites, and return the first. */
Site
sites_new(uint32_t count)
{
    size_t known = memory_count;
    if (!reserve(&site_memories, &memory_count, site_count + count, sizeof *site_memories)) {
        return 0;
    }
    memset(site_memories + known, 0, (memory_count - known) * sizeof *site_memories);
    site_count += count;
    graph.eager &= !sets_too_short();
    return site_count - count;
}

Set
set_unite(Set a, Set b, int height)
{
    Cell x = table.cells[a], y = table.cells[b], both = x;
    for (int i = 0; i < FAN; i++) {
        both.part[i] = height ? set_union_at(x.part[i], y.part[i], height - 1) : x.part[i] | y.part[i];
    }
    Set set = !memcmp(&both, &x, sizeof x) ? a : !memcmp(&both, &y, sizeof y) ? b : intern(&both);
    *known_union(a, b) = (KnownUnion){a, b, set};
    if (!(++set_misses % 1024) && sets_crowded()) {
        graph.eager = false; /* only a fold can collect them */
    }
    return set;
}

static bool
append_sites(PyObject *list, Set set, int height)
{
    bool ok = true;
    for (uint32_t i = 0; set && ok && i < (height ? FAN : LEAF_SITES); i++) {
        const Cell *cell = &table.cells[set];
        if (height) {
            ok = append_sites(list, cell->part[i], height - 1);
        }
        else if (cell->part[i / 32] & 1u << i % 32) {
            PyObject *site = PyLong_FromUnsignedLong(cell->place + i);
            ok = site && PyList_Append(list, site) == 0;
            Py_XDECREF(site);
        }
    }
    return ok;
}

/* Unlike a collector, this costs only as much as the set is large. */
PyObject *
set_list(Set set)
{
    PyObject *list = PyList_New(0);
    if (list && !append_sites(list, set, set_height)) {
        Py_CLEAR(list);
    }
    return list;
}

bool
sets_crowded(void)
{
    /* A cell has up to four entries of the index, and a collection holds two tables. */
    size_t cost = 2 * (sizeof(Cell) + 4 * sizeof(Set));
    return table.count > Py_MAX(graph.budget / 3 / cost, 2 * survivors);
}

bool
sets_too_short(void)
{
    return span(set_height) < site_count;
}

bool
sets_begin_move(void)
{
    if (!(moved = calloc(table.count, sizeof *moved))) {
        graph_fail();
        return false;
    }
    old = table;
    old_height = set_height;
    free(old.index);
    begin_table();
    while (sets_too_short()) {
        set_height++;
    }
    return true;
}

static Set
move_at(Set set, int height)
{
    if (set && !moved[set]) {
        Cell cell = old.cells[set];
        for (int i = 0; height && i < FAN; i++) {
            cell.part[i] = move_at(cell.part[i], height - 1);
        }
        moved[set] = intern(&cell);
    }
    return moved[set];
}

Set
set_move(Set set)
{
    set = move_at(set, old_height);
    for (int height = old_height + 1; set && height <= set_height; height++) {
        set = intern(&(Cell){.part = {set}, .place = (uint32_t)height});
    }
    return set;
}

void
sets_end_move(void)
{
    free(old.cells);
    free(moved);
    survivors = table.count;
}

static size_t
collector_words(void)
{
    return (site_count / LEAF_SITES + 1) * FAN;
}

bool
collector_open(SiteCollector *collector)
{
    collector->sites = calloc(collector_words(), sizeof(uint32_t));
    collector->seen = calloc(table.count / 8 + 1, 1);
    return collector->sites && collector->seen;
}

void
collector_add_set(SiteCollector *collector, Set set)
{
    if (!set || set >= table.count || collector->seen[set / 8] & 1 << set % 8) {
        return;
    }
    collector->seen[set / 8] |= (uint8_t)(1 << set % 8);
    const Cell *cell = &table.cells[set];
    for (uint32_t i = 0; i < FAN; i++) {
        if (cell->place % LEAF_SITES) {
            collector_add_set(collector, cell->part[i]);
        }
        else {
            collector->sites[cell->place / 32 + i] |= cell->part[i];
        }
    }
}

PyObject *
collector_list(const SiteCollector *collector)
{
    Site end = site_count;
    PyObject *list = PyList_New(0);
    for (Site site = 1; list && site < end; site++) {
        if (collector->sites[site / 32] & 1u << site % 32) {
            PyObject *number = PyLong_FromUnsignedLong(site);
            if (!number || PyList_Append(list, number) < 0) {
                Py_CLEAR(list);
            }
            Py_XDECREF(number);
        }
    }
    return list;
}

void
collector_close(SiteCollector *collector)
{
    free(collector->sites);
    free(collector->seen);
}
