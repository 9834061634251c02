/* All that depends on the compiler or the system. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#ifdef _MSC_VER
#include <intrin.h>
#define HOT static __forceinline
#define OUT_OF_LINE __declspec(noinline)
#define COLD __declspec(noinline)
#define THREAD_LOCAL __declspec(thread)
#define UNREACHABLE() __assume(0)

static inline int
lowest_bit(uint64_t bits)
{
    unsigned long place;
    _BitScanForward64(&place, bits);
    return (int)place;
}

static inline int
highest_bit(uint64_t bits)
{
    unsigned long place;
    _BitScanReverse64(&place, bits);
    return (int)place;
}
#else
#define HOT static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
#define COLD __attribute__((noinline, cold))
#define THREAD_LOCAL _Thread_local
#define UNREACHABLE() __builtin_unreachable()
#define lowest_bit(bits) __builtin_ctzll(bits)
#define highest_bit(bits) (63 - __builtin_clzll(bits))
#endif

/* For a constant size up to 256. Past 64 bytes gcc would use `rep stos`, which takes longer to start than this in all.
 */
HOT void
clear_small(void *start, size_t size)
{
    size_t quarter = size / 64 * 16;
    memset(start, 0, quarter);
    memset((char *)start + quarter, 0, quarter);
    memset((char *)start + 2 * quarter, 0, quarter);
    memset((char *)start + 3 * quarter, 0, quarter);
    memset((char *)start + 4 * quarter, 0, size % 64);
}

/* A debug build is one with -DCLEW_DEBUG. Python's own flags turn `assert` off in every build. */
#ifdef CLEW_DEBUG
#define IS_DEBUG_BUILD true
#else
#define IS_DEBUG_BUILD false
#endif
/* One with -DCLEW_COUNTERS prints how often it has done each thing. */
#ifdef CLEW_COUNTERS
#define IS_COUNTING_BUILD true
#else
#define IS_COUNTING_BUILD false
#endif
#define COUNT(counter) (IS_COUNTING_BUILD ? (void)(counter)++ : (void)0)
#define ASSERT(condition)                                                                     \
    do {                                                                                      \
        if (IS_DEBUG_BUILD && !(condition)) {                                                 \
            fprintf(stderr, "%s:%d: assertion failed: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                          \
        }                                                                                     \
    } while (0)
