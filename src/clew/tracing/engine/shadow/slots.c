/* A table by key, or a window of slots by index. */
#include "shadow/slots.h"

/* Above this many slots a summary keeps what was overwritten, or reading it in a loop would take quadratic time. */
#define EXACT_SUMMARY_SLOTS 256
#define TAINTED_SLOTS 32

Node
shadow_contents_now(Shadow *shadow)
{
    DEPENDENCES(deps);
    depend(&deps, shadow->base);
    depend(&deps, shadow->shape);
    depend(&deps, shadow->moved);
    for (uint32_t place = 0; place < shadow->capacity; place++) {
        depend(&deps, *slot_at(shadow, place));
    }
    return dependences_join(&deps);
}

Node
shadow_contents(Shadow *shadow)
{
    if (shadow && !shadow->summary) {
        shadow->summary = shadow_contents_now(shadow);
    }
    return shadow ? shadow->summary : 0;
}

static inline void
summarise(Shadow *shadow, Node node, bool replaces)
{
    if (shadow->summary) {
        shadow->summary = replaces && shadow->capacity <= EXACT_SUMMARY_SLOTS ? 0 : node_join(shadow->summary, node);
    }
}

void
shadow_read_shape(Shadow *shadow, Dependences *deps)
{
    if (shadow && shadow->named) {
        depend(deps, shadow_contents(shadow));
    }
    else if (shadow) {
        depend(deps, shadow->base);
        depend(deps, shadow->shape);
    }
}

void
key_read_presence(Shadow *shadow, Key key, Dependences *deps)
{
    bool has_slot = key_slot(shadow, key);
    depend(deps, has_slot ? key_entry(shadow, key)->place : key_read(shadow, key));
    depend(deps, has_slot ? shadow->base : 0);
}

void
shadow_reset(Shadow *shadow, Node node)
{
    slots_free(shadow);
    shadow->base = shadow->summary = node;
    shadow->shape = shadow->moved = 0;
}

/* Any part may now hold what any other part held. */
void
shadow_change(Shadow *shadow, Node node)
{
    shadow_reset(shadow, node_join(shadow_contents(shadow), node));
}

/* Each part also depends on the node, and stays apart from the others. A large one's items would cost too much. */
void
shadow_taint(Shadow *shadow, Node node)
{
    for (uint32_t place = 0; shadow->capacity <= TAINTED_SLOTS && place < shadow->capacity; place++) {
        Node *slot = slot_at(shadow, place);
        *slot = *slot ? node_join(*slot, node) : 0;
    }
    shadow->base = node_join(shadow->base, node);
    summarise(shadow, node, false);
}

void
shadow_reshape(Shadow *shadow, Node node)
{
    shadow->shape = node_join(shadow->shape, node);
    summarise(shadow, node, false);
}

/* Some number of items were added at the end. */
void
shadow_extend(Shadow *shadow, Node node)
{
    shadow->base = node_join(shadow->base, node_join(shadow->shape, node));
    shadow->length = UNKNOWN_LENGTH;
    summarise(shadow, node, false);
}

static bool
rehash(Shadow *shadow)
{
    if (!shadow->keyed && shadow->capacity) {
        shadow_change(shadow, 0);
    }
    Entry *old = shadow->entries;
    uint32_t old_capacity = shadow->capacity, capacity = old_capacity ? 2 * old_capacity : 8;
    Entry *entries = capacity ? calloc(capacity, sizeof *entries) : NULL;
    if (!entries) {
        graph_fail();
        return false;
    }
    shadow->entries = entries;
    shadow->capacity = capacity;
    shadow->keyed = true;
    for (uint32_t i = 0; i < old_capacity; i++) {
        if (old[i].key) {
            *key_entry(shadow, old[i].key) = old[i];
        }
    }
    if (old_capacity) {
        free(old);
    }
    else {
        shadow->count = 0;
    }
    return true;
}

bool
key_write(Shadow *shadow, Key key, Node node)
{
    Entry *entry = shadow->keyed ? key_entry(shadow, key) : NULL;
    bool new = !entry || !entry->node;
    if (!entry || !entry->key) {
        if ((!entry || shadow->count >= shadow->capacity / 4 * 3) && !rehash(shadow)) {
            return false;
        }
        entry = key_entry(shadow, key);
        shadow->count++;
    }
    *entry = (Entry){key, node, new ? node : entry->place};
    summarise(shadow, node, !new);
    return new;
}

static void
note_removal(Shadow *shadow, Node node, bool moves)
{
    shadow->shape = node_join(shadow->shape, node);
    if (moves) {
        shadow->moved = node_join(shadow->moved, node);
    }
    summarise(shadow, node, true);
}

void
key_remove(Shadow *shadow, Key key, Node node)
{
    /* A small table remembers which keys went, so that the others do not depend on their going. */
    if (shadow->capacity <= EXACT_SUMMARY_SLOTS) {
        key_write(shadow, key, node);
        if (shadow->keyed) {
            *key_entry(shadow, key) = (Entry){graph->failed ? 0 : key, 0, node};
        }
        note_removal(shadow, node, false);
        return;
    }
    Entry *hole = shadow->keyed ? key_entry(shadow, key) : NULL;
    if (hole && hole->key) {
        *hole = (Entry){0};
        shadow->count--;
        /* Entries further along the run may have passed over this one. */
        for (uint32_t i = (uint32_t)(hole - shadow->entries) + 1;; i++) {
            Entry *next = &shadow->entries[i & (shadow->capacity - 1)], entry = *next;
            if (!entry.key) {
                break;
            }
            *next = (Entry){0};
            *key_entry(shadow, entry.key) = entry;
        }
    }
    note_removal(shadow, node, true);
}

/* If the length is not the one that we last knew, something that we did not see may have shifted the items. */
Shadow *
sequence_checked(Shadow *shadow, Py_ssize_t length)
{
    if (shadow->keyed || (shadow->length != length && shadow->length != UNKNOWN_LENGTH)) {
        shadow_change(shadow, 0);
    }
    shadow->length = length;
    return shadow;
}

/* Widen the window to hold the indices from `low` up to `high`, with room to grow on both sides. */
static bool
cover(Shadow *shadow, Py_ssize_t low, Py_ssize_t high)
{
    Py_ssize_t first = shadow->first, end = first + shadow->capacity;
    if (first <= low && high <= end) {
        return true;
    }
    if (!shadow->capacity && high - low <= INLINE_SLOTS) {
        memset(shadow->inline_slots, 0, sizeof shadow->inline_slots);
        shadow->slots = shadow->inline_slots;
        shadow->capacity = INLINE_SLOTS;
        shadow->first = high <= INLINE_SLOTS && low >= 0 ? 0 : low;
        return true;
    }
    Py_ssize_t kept_low = GREATER(first, 0), kept_high = LESSER(end, shadow->length);
    if (kept_low < kept_high) {
        low = LESSER(low, kept_low);
        high = GREATER(high, kept_high);
    }
    Py_ssize_t slack = (high - low) / 2 + 2, start = low < first ? low - slack : low, capacity = high + slack - start;
    Node *slots = capacity < (Py_ssize_t)FOLDED ? calloc((size_t)capacity, sizeof *slots) : NULL;
    if (!slots) {
        graph_fail();
        return false;
    }
    if (kept_low < kept_high) {
        size_t size = (size_t)(kept_high - kept_low) * sizeof *slots;
        memcpy(slots + (kept_low - start), shadow->slots + (kept_low - first), size);
    }
    if (shadow->capacity && shadow->slots != shadow->inline_slots) {
        free(shadow->slots);
    }
    shadow->slots = slots;
    shadow->first = start;
    shadow->capacity = (uint32_t)capacity;
    return true;
}

void
index_write(Shadow *shadow, Py_ssize_t index, Node node)
{
    if (cover(shadow, index, index + 1)) {
        Node *slot = &shadow->slots[index - shadow->first];
        summarise(shadow, node, *slot != 0);
        *slot = node;
    }
}

/* Open an empty slot at `index`. */
void
index_insert(Shadow *shadow, Py_ssize_t index, Node node)
{
    Py_ssize_t after = shadow->length - index;
    if (after) {
        shadow->moved = node_join(shadow->moved, node);
    }
    if (after && !index) {
        shadow->first++;
    }
    else if (after && shadow->capacity && cover(shadow, index, shadow->length + 1)) {
        Node *slot = &shadow->slots[index - shadow->first];
        memmove(slot + 1, slot, (size_t)after * sizeof *slot);
        *slot = 0;
    }
    shadow->length++;
    shadow_reshape(shadow, node);
}

void
index_remove(Shadow *shadow, Py_ssize_t index, Node node)
{
    Py_ssize_t after = shadow->length - index - 1, moving = index ? after : 0;
    if (shadow->capacity && cover(shadow, index, index + moving + 1)) {
        Node *slot = &shadow->slots[index - shadow->first];
        memmove(slot, slot + 1, (size_t)moving * sizeof *slot);
        slot[moving] = 0;
    }
    if (after && !index) {
        shadow->first--;
    }
    shadow->length--;
    note_removal(shadow, node, after > 0);
}
