/* Questions about one chunk of a tape, which `chunk_index` has found sound. */
#pragma once

#include "graph/table.h"
#include "graph/tape.h"

typedef struct {
    Chunk chunk;
    uint32_t starts[CHUNK_NODES + 1];
} Indexed;

/* The nodes of some sites. */
void scan_executions(const Indexed *indexed, const uint64_t *sites, Words *nodes);
/* The nodes of earlier chunks that it depends on, once each. */
void scan_imports(const Indexed *indexed, Words *nodes);
/* Give each node its own label from `seeds`, or else that of its first cause to have one. `seeds` has the labels of the
 * imports too. Add the site of each labelled node to `sites`. */
void scan_spread(const Indexed *indexed, const Table *seeds, bool follows_control, uint8_t *labels, uint64_t *sites);
