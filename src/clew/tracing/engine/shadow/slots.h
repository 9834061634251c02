/* The parts of a shadow. It is either keyed or indexed, as its first write decides. */
#pragma once

#include "shadow/shadow.h"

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

/* What `shadow_read_shape` reads, as one node. */
HOT Node
shadow_shape(Shadow *shadow)
{
    return !shadow ? 0 : shadow->named ? shadow_contents(shadow) : node_join(shadow->base, shadow->shape);
}

HOT Node
index_read(const Shadow *shadow, Py_ssize_t index)
{
    size_t place = (size_t)(index - shadow->first);
    Node slot = !shadow->keyed && place < shadow->capacity ? shadow->slots[place] : 0;
    return slot ? slot : shadow->base;
}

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
