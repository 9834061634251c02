/* The sink that keeps every node. Here a node is named by its ordinal, and a fixed number of them make a chunk.
 *
 * A chunk is laid out as an arena is, but for its edges. One that stays in the chunk is a negative distance, and one
 * that leaves it is an ordinal. So each lap of a loop writes the same words, which is what makes chunks compress.
 */
#pragma once

#include "graph/arrays.h"
#include "graph/nodes.h"

#define CHUNK_BITS 16
#define CHUNK_NODES (1u << CHUNK_BITS)
#define MOST_NODES (0u - 2 * CHUNK_NODES)

typedef struct {
    uint32_t *words; /* of the chunks that have not been taken */
    size_t top, capacity;
    Words ends; /* where each of those that is full ends */
    Node next;
} Tape;

/* A chunk that is being read. It may come from a file, so nothing in it is trusted. */
typedef struct {
    const uint32_t *words;
    size_t size;
    Node first;
    uint32_t count;
    Site site_count;
} Chunk;

HOT uint32_t
edge_written(Node node, Node cause)
{
    return cause && (cause ^ node) < CHUNK_NODES ? cause - node : cause;
}

HOT Node
edge_read(Node node, uint32_t word)
{
    return word > 0u - CHUNK_NODES ? node + word : word;
}

/* Step back from the end of a node to its start, where its edges are, and return its header. `*end` becomes SIZE_MAX
 * if the chunk is damaged. */
HOT uint32_t
chunk_back(const Chunk *chunk, size_t *end)
{
    uint32_t header = *end - 1 < chunk->size ? chunk->words[*end - 1] : UINT32_MAX;
    size_t length = (header & MOST_DEPENDENCES) + 2;
    *end = length <= *end && header >> COUNT_BITS < chunk->site_count ? *end - length : SIZE_MAX;
    return header;
}

/* Fill in where each node starts, and where the last ends. False if the chunk is damaged. */
bool chunk_index(const Chunk *chunk, uint32_t *starts);
