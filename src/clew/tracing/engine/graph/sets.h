/* Sets of sites, as hash-consed tries: equal sets are one number, and like sets share most of their memory. */
#pragma once

#include "graph/arrays.h"
#include "graph/nodes.h"

typedef uint32_t Set; /* 0 is the empty set */

typedef struct {
    Set a, b, both;
} KnownUnion;

typedef struct {
    struct Cell *cells;
    size_t count, capacity;
    Set *index; /* open addressing, at most half full */
    size_t index_size;
    int height;
} SetTable;

typedef struct {
    SetTable table, old;
    Set *moved; /* from `old` to `table` */
    size_t survivors, budget;
    size_t misses; /* unions that had to be worked out */
    bool failed;
    void (*alarm)(void); /* if not NULL, is called when the table is crowded or has failed */
    Site site_count;
    Set *singles; /* by site: the set of that alone, or 0 */
    size_t single_count;
    KnownUnion known_unions[1 << 16];
} Sets;

/* Forget every set. The sites stay. */
void sets_clear(Sets *sets, size_t budget);
/* Number some more sites, and return the first, or 0. */
Site sets_add_sites(Sets *sets, uint32_t count);
Set set_add(Sets *sets, Set set, Site site);
/* This puts `sites` in another order. */
Set set_add_all(Sets *sets, Set set, Words *sites);
Set set_unite(Sets *sets, Set a, Set b, int height);
/* This costs only as much as the set is large. */
void set_list(const Sets *sets, Set set, Words *sites);
/* Add the members to `sites`, passing over the parts that are in `seen`. */
void set_gather(const Sets *sets, Set set, uint64_t *sites, uint64_t *seen);

/* Collecting: between `sets_begin_move` and `sets_end_move`, pass each set that is still needed to `set_move`. */
bool sets_crowded(const Sets *sets);
bool sets_too_short(const Sets *sets);
bool sets_begin_move(Sets *sets);
Set set_move(Sets *sets, Set set);
void sets_end_move(Sets *sets);

static inline KnownUnion *
known_union(Sets *sets, Set a, Set b)
{
    return &sets->known_unions[(a * 0x9E3779B1u + b * 0x85EBCA77u) >> 16];
}

HOT Set
set_union_at(Sets *sets, Set a, Set b, int height)
{
    if (!a || !b || a == b) {
        return a | b;
    }
    KnownUnion *known = known_union(sets, a, b);
    return known->a == a && known->b == b ? known->both : set_unite(sets, a, b, height);
}

HOT Set
set_union(Sets *sets, Set a, Set b)
{
    return set_union_at(sets, a, b, sets->table.height);
}
