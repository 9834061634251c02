#include "graph/scan.h"

static inline Site
site_at(const Indexed *indexed, uint32_t place)
{
    return indexed->chunk.words[indexed->starts[place + 1] - 1] >> COUNT_BITS;
}

void
scan_executions(const Indexed *indexed, const uint64_t *sites, Words *nodes)
{
    for (uint32_t place = 0; place < indexed->chunk.count; place++) {
        if (has_bit(sites, site_at(indexed, place))) {
            words_add(nodes, indexed->chunk.first + place);
        }
    }
}

void
scan_imports(const Indexed *indexed, Words *nodes)
{
    Table seen = {0};
    for (uint32_t place = 0; place < indexed->chunk.count; place++) {
        for (uint32_t at = indexed->starts[place]; at + 1 < indexed->starts[place + 1]; at++) {
            uint32_t word = indexed->chunk.words[at];
            nodes->failed |= word && word < indexed->chunk.first && !table_put(&seen, word, true);
        }
    }
    EACH_ROW(row, &seen) {
        words_add(nodes, row->node);
    }
    table_clear(&seen);
}

void
scan_spread(const Indexed *indexed, const Table *seeds, bool follows_control, uint8_t *labels, uint64_t *sites)
{
    const Chunk *chunk = &indexed->chunk;
    memset(labels, 0, chunk->count);
    EACH_ROW(row, seeds) {
        if (row->node - chunk->first < chunk->count) {
            labels[row->node - chunk->first] = (uint8_t)row->word;
        }
    }
    for (uint32_t place = 0; place < chunk->count; place++) {
        uint32_t end = indexed->starts[place + 1] - 2 + follows_control;
        for (uint32_t at = indexed->starts[place]; at < end && !labels[place]; at++) {
            Node cause = edge_read(chunk->first + place, chunk->words[at]);
            labels[place] = !cause                  ? 0
                            : cause >= chunk->first ? labels[cause - chunk->first]
                                                    : (uint8_t)table_get(seeds, cause);
        }
        if (labels[place]) {
            set_bit(sites, site_at(indexed, place));
        }
    }
}
