#include "graph/tape.h"

bool
chunk_index(const Chunk *chunk, uint32_t *starts)
{
    size_t end = starts[chunk->count] = (uint32_t)chunk->size;
    for (uint32_t place = chunk->count; place--;) {
        uint32_t count = chunk_back(chunk, &end) & MOST_DEPENDENCES;
        if (end == SIZE_MAX) {
            return false;
        }
        Node node = chunk->first + place;
        for (uint32_t i = 0; i <= count; i++) {
            if (chunk->words[end + i] && edge_read(node, chunk->words[end + i]) >= node) {
                return false;
            }
        }
        starts[place] = (uint32_t)end;
    }
    return !end;
}
