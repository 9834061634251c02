/* A trie's cell is four words: 128 sites in a leaf, or four smaller tries. All tries have the same height. */
#include "graph/sets.h"

#define FAN 4
#define LEAF_SITES 128

typedef struct Cell {
    uint32_t part[FAN];
    uint32_t place; /* its height and its first site, so that one number never stands for two things */
} Cell;

static uint64_t
span(int height)
{
    return (uint64_t)LEAF_SITES << 2 * height;
}

static void
raise_alarm(Sets *sets, bool has_failed)
{
    sets->failed |= has_failed;
    if (sets->alarm) {
        sets->alarm();
    }
}

static Set *
find(const SetTable *table, const Cell *cell)
{
    uint64_t hash = cell->place;
    for (int i = 0; i < FAN; i++) {
        hash = (hash + cell->part[i]) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    for (;; hash++) {
        Set *entry = &table->index[hash & (table->index_size - 1)];
        if (!*entry || !memcmp(&table->cells[*entry], cell, sizeof *cell)) {
            return entry;
        }
    }
}

static bool
make_room(SetTable *table)
{
    if (2 * table->count >= table->index_size) {
        size_t size = GREATER(2 * table->index_size, 4096);
        Set *index = size <= FOLDED ? calloc(size, sizeof *index) : NULL;
        if (!index) {
            return false;
        }
        free(table->index);
        table->index = index;
        table->index_size = size;
        for (Set set = 1; set < table->count; set++) {
            *find(table, &table->cells[set]) = set;
        }
    }
    return reserve(&table->cells, &table->capacity, table->count + 1, sizeof(Cell));
}

static Set
intern(Sets *sets, const Cell *cell)
{
    SetTable *table = &sets->table;
    if (sets->failed || !make_room(table)) {
        raise_alarm(sets, true);
        return 0;
    }
    Set *entry = find(table, cell);
    if (!*entry) {
        table->cells[table->count] = *cell;
        *entry = (Set)table->count++;
    }
    return *entry;
}

static void
begin_table(Sets *sets)
{
    if (sets->table.count > 1) { /* otherwise they are clear, and their pages may never have been touched */
        memset(sets->known_unions, 0, sizeof sets->known_unions);
        memset(sets->singles, 0, sets->single_count * sizeof *sets->singles);
    }
    sets->table = (SetTable){.count = 1};
    while (sets_too_short(sets)) {
        sets->table.height++;
    }
}

void
sets_clear(Sets *sets, size_t budget)
{
    free(sets->table.cells);
    free(sets->table.index);
    begin_table(sets);
    sets->survivors = 0;
    sets->budget = budget;
    sets->failed = false;
}

Site
sets_add_sites(Sets *sets, uint32_t count)
{
    size_t known = sets->single_count;
    Site first = GREATER(sets->site_count, FIRST_SITE);
    if (!reserve(&sets->singles, &sets->single_count, first + count, sizeof *sets->singles)) {
        raise_alarm(sets, true);
        return 0;
    }
    memset(sets->singles + known, 0, (sets->single_count - known) * sizeof *sets->singles);
    sets->site_count = first + count;
    if (sets_too_short(sets)) {
        raise_alarm(sets, false);
    }
    return first;
}

/* Move the sites that are below `limit` to the front, and return how many those are. */
static size_t
partition(Site *sites, size_t count, uint64_t limit)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        Site site = sites[i];
        sites[i] = sites[below];
        sites[below] = site;
        below += site < limit;
    }
    return below;
}

static Set
add_at(Sets *sets, Set set, Site *sites, size_t count, int height)
{
    Site first = (Site)(sites[0] & ~(span(height) - 1));
    Cell old = set ? sets->table.cells[set] : (Cell){.place = first + (uint32_t)height}, cell = old;
    for (size_t i = 0; !height && i < count; i++) {
        cell.part[(sites[i] - first) / 32] |= 1u << sites[i] % 32;
    }
    for (size_t i = 0, some; height && count; i++, sites += some, count -= some) {
        some = partition(sites, count, first + (i + 1) * span(height - 1));
        cell.part[i] = some ? add_at(sets, cell.part[i], sites, some, height - 1) : cell.part[i];
    }
    return memcmp(&cell, &old, sizeof cell) ? intern(sets, &cell) : set;
}

Set
set_add(Sets *sets, Set set, Site site)
{
    Set *single = &sets->singles[site];
    *single = *single ? *single : add_at(sets, 0, &site, 1, sets->table.height);
    return set_union(sets, set, *single);
}

Set
set_add_all(Sets *sets, Set set, Words *sites)
{
    return sites->count > 1 ? add_at(sets, set, sites->at, sites->count, sets->table.height)
           : sites->count   ? set_add(sets, set, sites->at[0])
                            : set;
}

Set
set_unite(Sets *sets, Set a, Set b, int height)
{
    Cell x = sets->table.cells[a], y = sets->table.cells[b], both = x;
    for (int i = 0; i < FAN; i++) {
        both.part[i] = height ? set_union_at(sets, x.part[i], y.part[i], height - 1) : x.part[i] | y.part[i];
    }
    Set set = !memcmp(&both, &x, sizeof x) ? a : !memcmp(&both, &y, sizeof y) ? b : intern(sets, &both);
    *known_union(sets, a, b) = (KnownUnion){a, b, set};
    if (!(++sets->misses % 1024) && sets_crowded(sets)) {
        raise_alarm(sets, false);
    }
    return set;
}

static bool
is_leaf(const Cell *cell)
{
    return !(cell->place % LEAF_SITES);
}

void
set_list(const Sets *sets, Set set, Words *sites)
{
    for (uint32_t i = 0; set && i < FAN; i++) {
        const Cell *cell = &sets->table.cells[set];
        if (!is_leaf(cell)) {
            set_list(sets, cell->part[i], sites);
        }
        for (uint32_t bits = is_leaf(cell) ? cell->part[i] : 0; bits; bits &= bits - 1) {
            words_add(sites, cell->place + 32 * i + (uint32_t)lowest_bit(bits));
        }
    }
}

void
set_gather(const Sets *sets, Set set, uint64_t *sites, uint64_t *seen)
{
    if (!set || set >= sets->table.count || has_bit(seen, set)) {
        return;
    }
    set_bit(seen, set);
    const Cell *cell = &sets->table.cells[set];
    for (uint32_t i = 0; i < FAN; i++) {
        if (!is_leaf(cell)) {
            set_gather(sets, cell->part[i], sites, seen);
        }
        else if (cell->part[i]) {
            sites[cell->place / 64 + i / 2] |= (uint64_t)cell->part[i] << 32 * (i % 2);
        }
    }
}

bool
sets_crowded(const Sets *sets)
{
    /* A cell has up to four entries of the index, and a collection holds two tables. */
    size_t cost = 2 * (sizeof(Cell) + 4 * sizeof(Set));
    return sets->table.count > GREATER(sets->budget / cost, 2 * sets->survivors);
}

bool
sets_too_short(const Sets *sets)
{
    return span(sets->table.height) < sets->site_count;
}

bool
sets_begin_move(Sets *sets)
{
    if (!(sets->moved = calloc(sets->table.count, sizeof *sets->moved))) {
        raise_alarm(sets, true);
        return false;
    }
    sets->old = sets->table;
    free(sets->old.index);
    begin_table(sets);
    return true;
}

static Set
move_at(Sets *sets, Set set, int height)
{
    if (set && !sets->moved[set]) {
        Cell cell = sets->old.cells[set];
        for (int i = 0; height && i < FAN; i++) {
            cell.part[i] = move_at(sets, cell.part[i], height - 1);
        }
        sets->moved[set] = intern(sets, &cell);
    }
    return sets->moved[set];
}

Set
set_move(Sets *sets, Set set)
{
    set = move_at(sets, set, sets->old.height);
    for (int height = sets->old.height + 1; set && height <= sets->table.height; height++) {
        set = intern(sets, &(Cell){.part = {set}, .place = (uint32_t)height});
    }
    return set;
}

void
sets_end_move(Sets *sets)
{
    free(sets->old.cells);
    free(sets->moved);
    sets->survivors = sets->table.count;
}
