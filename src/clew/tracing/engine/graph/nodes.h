/* How nodes lie in an arena. Each is later than everything that it depends on. */
#pragma once

#include "port/platform.h"

/* A group of instructions, or an assumption. Python knows which. */
typedef uint32_t Site;
enum {
    JOIN_SITE, /* only joins other nodes */
    SEED_SITE, /* where a forward slice starts */
    FIRST_SITE,
};

/* 0 for nothing, a place in the arena, or FOLDED with the set of every site that it depends on. See also tape.h. */
typedef uint32_t Node;
#define FOLDED 0x80000000u

/* A node is its data dependences, its control dependence and last a header, whose place names it. Word 0 is unused. */
#define COUNT_BITS 4
#define MOST_DEPENDENCES ((1 << COUNT_BITS) - 1)
#define SITE_LIMIT (1u << (32 - COUNT_BITS))

typedef struct {
    uint32_t *words;
    uint32_t top;
} Arena;

static inline uint32_t
node_count(const Arena *arena, Node node)
{
    return arena->words[node] & MOST_DEPENDENCES;
}

static inline Site
node_site(const Arena *arena, Node node)
{
    return arena->words[node] >> COUNT_BITS;
}

/* The data dependences and then the control dependence: node_count + 1 words. */
static inline Node *
node_edges(const Arena *arena, Node node)
{
    return &arena->words[node - 1 - node_count(arena, node)];
}

#define EACH_EDGE(edge, arena, node) for (Node *edge = node_edges(arena, node); edge < &(arena)->words[node]; edge++)

/* A node is at least two words long, so half its number is its own too. */
#define OF_NODE(array, node) ((array)[(node) / 2])

/* Nodes can be told apart only from the top down, as a header is a node's last word. 0 comes before the first. */
static inline Node
node_before(const Arena *arena, Node node)
{
    return node - node_count(arena, node) - 2;
}
