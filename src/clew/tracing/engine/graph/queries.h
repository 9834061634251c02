/* Questions about an arena. They change nothing, and know nothing of the graph that is being written.
 *
 * Each fills an empty `answer`, which has `failed` if memory ran out. recording/graph.py documents the answers.
 */
#pragma once

#include "graph/sets.h"

typedef struct {
    Arena arena;
    Site site_count;
    const Sets *sets; /* for its FOLDED nodes, which only `query_slice` can follow. NULL if it has none */
} Query;

/* Return how many nodes it went through. */
size_t query_slice(const Query *query, const Words *roots, Words *answer);
void query_causes(const Query *query, const Words *roots, const Words *inside, Words *answer);
void query_path(const Query *query, const Words *roots, const Words *sites, bool follows_control, Words *answer);
void query_edges(const Query *query, const Words *roots, Words *answer);
