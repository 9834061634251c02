/* Growing arrays, and sets of small numbers. */
#pragma once

#include "port/platform.h"

/* Make room for `needed` items. `array` is the address of the pointer, which stays as it was on failure. */
bool reserve(void *array, size_t *capacity, size_t needed, size_t item_size);

/* Once memory has run out it has `failed`, and takes no more. */
typedef struct {
    uint32_t *at;
    size_t count, capacity;
    bool failed;
} Words;

static inline void
words_add(Words *words, uint32_t word)
{
    words->failed |= words->count == words->capacity && !reserve(&words->at, &words->capacity, words->count + 1, 4);
    if (!words->failed) {
        words->at[words->count++] = word;
    }
}

/* For the numbers up to and including `most`. NULL if there is no memory. */
static inline uint64_t *
bits_new(size_t most)
{
    return calloc(most / 64 + 1, sizeof(uint64_t));
}

static inline bool
has_bit(const uint64_t *bits, uint32_t number)
{
    return bits[number / 64] >> number % 64 & 1;
}

static inline void
set_bit(uint64_t *bits, uint32_t number)
{
    bits[number / 64] |= (uint64_t)1 << number % 64;
}

/* The least member above `after`, or 0. */
static inline uint32_t
next_bit(const uint64_t *bits, uint32_t after, uint32_t most)
{
    if (after >= most) {
        return 0;
    }
    size_t word = (after + 1) / 64;
    uint64_t rest = bits[word] & UINT64_MAX << (after + 1) % 64;
    while (!rest && word < most / 64) {
        rest = bits[++word];
    }
    return rest ? (uint32_t)(word * 64) + (uint32_t)lowest_bit(rest) : 0;
}

/* The greatest member below `before`, or 0. */
static inline uint32_t
previous_bit(const uint64_t *bits, uint32_t before)
{
    size_t word = before / 64;
    uint64_t rest = bits[word] & (((uint64_t)1 << before % 64) - 1);
    while (!rest && word) {
        rest = bits[--word];
    }
    return rest ? (uint32_t)(word * 64) + (uint32_t)highest_bit(rest) : 0;
}

/* Add the members other than 0, in order. */
void words_add_bits(Words *words, const uint64_t *bits, uint32_t most);
