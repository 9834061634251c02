/* Find what lies behind some nodes of a tape, in one pass over its chunks, newest first. */
#pragma once

#include "graph/table.h"
#include "graph/tape.h"

typedef struct {
    /* The question. */
    Node node_count;
    Site site_count;
    const Words *roots; /* in order; NULL for every node */
    bool follows_control;
    size_t budget;                                             /* nodes to keep before thinning; 0 to keep none */
    bool (*load)(void *source, uint32_t number, Chunk *chunk); /* fills in its words and their size */
    void *source;

    /* The answer, which the caller frees. */
    Words reached; /* how many nodes of each site are behind the roots */
    Words ran;     /* and how many there are in the chunks that were read */
    Words arena;   /* the nodes that were kept */
    Words names;   /* for each of those in order, its ordinal; and then its place in the arena */
    Words places;
    bool is_damaged;
} Sweep;

/* False if a chunk could not be loaded or is damaged, or if there is no memory. */
bool sweep(Sweep *sweep);
