#include "graph/arrays.h"

bool
reserve(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed > *capacity) {
        void *items;
        memcpy(&items, array, sizeof items);
        size_t larger = GREATER(GREATER(needed, 2 * *capacity), 8);
        if (!(items = realloc(items, larger * item_size))) {
            return false;
        }
        memcpy(array, &items, sizeof items);
        *capacity = larger;
    }
    return true;
}

void
words_add_bits(Words *words, const uint64_t *bits, uint32_t most)
{
    for (uint32_t number = next_bit(bits, 0, most); number; number = next_bit(bits, number, most)) {
        words_add(words, number);
    }
}
