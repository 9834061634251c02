/* What the engine knows of an object: the nodes that last wrote each of its parts.
 *
 * An object has no shadow until something changes it. Until then whatever it holds is accounted for by the reference
 * to it, which depends on whatever made it.
 */
#pragma once

#include "shadow/keys.h"
#include "graph/graph.h"

typedef struct {
    Key key;
    Node node;  /* wrote the value; 0 if the key has been removed */
    Node place; /* added the key, or removed it */
} Entry;

#define INLINE_SLOTS 4
#define UNKNOWN_LENGTH (-1)

typedef struct Shadow {
    uint32_t references;
    Node base;    /* wrote whatever has no slot */
    Node shape;   /* decided its length, or its keys and their order */
    Node moved;   /* shifted its items, or removed a key that has no entry */
    Node summary; /* everything above and every slot, or 0 if that has to be worked out */
    uint32_t capacity;
    uint8_t kind;  /* of a type: the Kind of its instances */
    uint8_t depth; /* what reading all that it holds has found */
    bool keyed;    /* it has `entries` rather than `slots` */
    bool named;    /* its keys are attributes or variables */
    bool aliased;  /* it is shared with what the object stands for */
    bool offered;  /* Python has been shown the object, and need not be again */
    bool awaited;  /* of a function: C code may make its first call in this run */
    union {
        struct {
            Entry *entries;
            uint32_t count;
        };
        struct {
            Node *slots; /* for the indices from `first` */
            Py_ssize_t first, length;
            Node inline_slots[INLINE_SLOTS];
        };
        struct Shadow *next_free;
    };
    struct Model *model;    /* of a callable */
    struct Shadow *account; /* of a large object that is read whole again and again: see worklist.c */
} Shadow;

#define PAGE_BITS 16
#define GRAIN_BITS 4

/* All shadows, by the address of their object's block. */
typedef struct {
    Shadow ***pages[1 << PAGE_BITS];
    struct Slab *slabs;
    Shadow *first_free;
    Shadow spare; /* handed out once memory has run out, so that callers need not check */
} Shadows;

extern Shadows *const shadows;

Shadow *shadow_new(void);
void shadow_release(Shadow *shadow);
void shadow_attach(const void *block, Shadow *shadow);
void shadows_clear(void);
void shadows_visit(NodeVisitor visit);
void slots_free(Shadow *shadow);

HOT Shadow **
shadow_place(const void *block)
{
    uint64_t address = (uintptr_t)block;
    Shadow ***region = shadows->pages[(uint16_t)(address >> 2 * PAGE_BITS)];
    Shadow **page = region ? region[(uint16_t)(address >> PAGE_BITS)] : NULL;
    return page ? &page[(uint16_t)address >> GRAIN_BITS] : NULL;
}

HOT Shadow *
shadow_at(const void *block)
{
    Shadow **place = shadow_place(block);
    return place ? *place : NULL;
}

HOT Shadow *
shadow_find(PyObject *object)
{
    return shadow_at(block_of(object));
}

static inline Shadow *
shadow_made_at(const void *block)
{
    Shadow *shadow = shadow_at(block);
    if (!shadow) {
        shadow_attach(block, shadow = shadow_new());
    }
    return shadow;
}

static inline Shadow *
shadow_of(PyObject *object)
{
    return shadow_made_at(block_of(object));
}

static inline Shadow *
shadow_held(Shadow *shadow)
{
    shadow->references++;
    return shadow;
}

static inline Node *
slot_at(Shadow *shadow, uint32_t place)
{
    return shadow->keyed ? &shadow->entries[place].node : &shadow->slots[place];
}
