/* What the engine knows of an object: the nodes that last wrote each of its parts.
 *
 * An object has no shadow until something changes it. Until then whatever it holds is accounted for by the reference
 * to it, which depends on whatever made it.
 */
#pragma once

#include "graph.h"

typedef uint64_t Key; /* a fingerprint; 0 if there is none */

typedef struct {
    Key key;
    Node node;  /* wrote the value; 0 if the key has been removed */
    Node place; /* added the key, or removed it */
} Entry;

#define INLINE_SLOTS 4

typedef struct Shadow {
    uint32_t references;
    Node base;    /* wrote whatever has no slot */
    Node shape;   /* decided its length, or its keys and their order */
    Node moved;   /* shifted its items, or removed a key that has no entry */
    Node summary; /* everything above and every slot, or 0 if that has to be worked out */
    uint32_t capacity;
    uint8_t kind;  /* of a type: the Kind of its instances */
    uint8_t depth; /* of an iterator: what reading its sources found */
    bool keyed, named, aliased, offered;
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
    struct Model *model; /* of a callable */
} Shadow;

/* In shadow.c: finding shadows by address, and forgetting them when objects die. */
#define PAGE_BITS 16
#define GRAIN_BITS 4
extern Shadow ***shadow_pages[1 << PAGE_BITS];

Shadow *shadow_new(void);
void shadow_release(Shadow *shadow);
void shadow_attach(const void *block, Shadow *shadow);
void shadows_visit(NodeVisitor visit);
void shadows_clear(void);
void deaths_watch(void);
void deaths_ignore(void);

/* The allocator sees the start of an object's block, which is before the object if it has headers. */
HOT const void *
block_of(PyObject *object)
{
    unsigned long flags = Py_TYPE(object)->tp_flags;
    const unsigned long managed = 1 << 3 | 1 << 4; /* weak references or a dict; 3.11 has no name for the first */
    return (char *)object - 2 * sizeof(void *) * (size_t)(!!(flags & Py_TPFLAGS_HAVE_GC) + !!(flags & managed));
}

HOT Shadow **
shadow_place(const void *block)
{
    uint64_t address = (uintptr_t)block;
    Shadow ***region = shadow_pages[(uint16_t)(address >> 2 * PAGE_BITS)];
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

/* In slots.c: the parts. A shadow is either keyed or indexed, as its first write decides. */
Key key_of(PyObject *object);
Key key_mix(Key a, Key b);
void slots_free(Shadow *shadow);
void slots_visit(Shadow *shadow, NodeVisitor visit);
Node shadow_contents(Shadow *shadow);
Node shadow_contents_now(Shadow *shadow);
void shadow_read_shape(Shadow *shadow, Dependences *deps);
void shadow_change(Shadow *shadow, Node node);
void shadow_reset(Shadow *shadow, Node node);
void shadow_taint(Shadow *shadow, Node node);
void shadow_reshape(Shadow *shadow, Node node);
void shadow_extend(Shadow *shadow, Node node);
bool key_write(Shadow *shadow, Key key, Node node); /* whether the key is new */
void key_read_presence(Shadow *shadow, Key key, Dependences *deps);
void key_remove(Shadow *shadow, Key key, Node node);
Shadow *sequence_checked(Shadow *shadow, Py_ssize_t length);
void index_write(Shadow *shadow, Py_ssize_t index, Node node);
void index_insert(Shadow *shadow, Py_ssize_t index, Node node);
void index_remove(Shadow *shadow, Py_ssize_t index, Node node);

HOT Entry *
key_entry(const Shadow *shadow, Key key)
{
    for (uint32_t i = (uint32_t)(key >> 32);; i++) {
        Entry *entry = &shadow->entries[i & (shadow->capacity - 1)];
        if (entry->key == key || !entry->key) {
            return entry;
        }
    }
}

HOT Node
key_slot(const Shadow *shadow, Key key)
{
    return shadow && shadow->keyed ? key_entry(shadow, key)->node : 0;
}

HOT Node
key_read(const Shadow *shadow, Key key)
{
    const Entry *entry = shadow && shadow->keyed ? key_entry(shadow, key) : NULL;
    if (entry && entry->key) {
        return entry->node ? entry->node : entry->place;
    }
    return shadow ? node_join(shadow->base, shadow->moved) : 0;
}

/* Store an attribute or a variable, which saves itself the work of keeping `shape`. */
HOT void
name_write(Shadow *shadow, Key key, Node node)
{
    Entry *entry = shadow->keyed && !shadow->summary ? key_entry(shadow, key) : NULL;
    shadow->named = true;
    entry && entry->node ? (void)(entry->node = node) : (void)key_write(shadow, key, node);
}

HOT Node
index_read(const Shadow *shadow, Py_ssize_t index)
{
    size_t place = (size_t)(index - shadow->first);
    Node slot = !shadow->keyed && place < shadow->capacity ? shadow->slots[place] : 0;
    return slot ? slot : shadow->base;
}

#define UNKNOWN_LENGTH (-1)

/* The shadow of a list, tuple or deque, if it has one. */
HOT Shadow *
sequence_find(PyObject *sequence)
{
    Shadow *shadow = shadow_find(sequence);
    return !shadow || shadow->length == Py_SIZE(sequence) ? shadow : sequence_checked(shadow, Py_SIZE(sequence));
}

static inline Shadow *
sequence_of(PyObject *sequence)
{
    return sequence_checked(shadow_of(sequence), Py_SIZE(sequence));
}
