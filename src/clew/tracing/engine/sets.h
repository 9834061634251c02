/* Sets of sites, as hash-consed tries: equal sets are one number, and like sets share most of their memory. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOT static inline __attribute__((always_inline))

/* A group of instructions, or an assumption. Python knows which. Site 0 only joins other nodes. */
typedef uint32_t Site;

typedef uint32_t Set; /* 0 is the empty set */

extern Site site_count;   /* sites are numbered for the life of the process */
extern size_t set_misses; /* unions that had to be worked out */

Site sites_new(uint32_t count);
void sets_clear(void);
Set set_add(Set set, Site site);
Set set_unite(Set a, Set b, int height);
PyObject *set_list(Set set);

/* Collecting: between `sets_begin_move` and `sets_end_move`, pass each set that is still needed to `set_move`. */
bool sets_crowded(void);
bool sets_too_short(void);
bool sets_begin_move(void);
Set set_move(Set set);
void sets_end_move(void);

typedef struct {
    Set a, b, both;
} KnownUnion;

#define KNOWN_UNIONS (1 << 16)
extern KnownUnion known_unions[KNOWN_UNIONS];
extern int set_height;

static inline KnownUnion *
known_union(Set a, Set b)
{
    return &known_unions[(a * 0x9E3779B1u + b * 0x85EBCA77u) >> 16];
}

HOT Set
set_union_at(Set a, Set b, int height)
{
    if (!a || !b || a == b) {
        return a | b;
    }
    KnownUnion *known = known_union(a, b);
    return known->a == a && known->b == b ? known->both : set_unite(a, b, height);
}

HOT Set
set_union(Set a, Set b)
{
    return set_union_at(a, b, set_height);
}

/* What each site last made of its dependences. In a loop it is likely to be given the same ones again. */
#define REMEMBERED 4
typedef struct {
    uint32_t from[REMEMBERED];
    uint32_t made; /* 0 if nothing is remembered */
} Making;

typedef struct {
    Making latest[2];
    Set alone;
} SiteMemory;

extern SiteMemory *site_memories;

/* Gathers the answer to a query. */
typedef struct {
    uint32_t *sites;
    uint8_t *seen;
} SiteCollector;

bool collector_open(SiteCollector *collector);
void collector_add_set(SiteCollector *collector, Set set);
PyObject *collector_list(const SiteCollector *collector);
void collector_close(SiteCollector *collector);

static inline void
collector_add(SiteCollector *collector, Site site)
{
    collector->sites[site / 32] |= 1u << site % 32;
}
