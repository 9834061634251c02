/* Making, finding and releasing shadows. */
#include "shadow/shadow.h"

#define SLAB_SIZE 512
#define PAGE_ENTRIES (1 << (PAGE_BITS - GRAIN_BITS))

typedef struct Slab {
    struct Slab *next;
    Shadow shadows[SLAB_SIZE];
} Slab;

Shadow *
shadow_new(void)
{
    if (!shadows->first_free) {
        Slab *slab = calloc(1, sizeof *slab);
        if (!slab) {
            graph_fail();
            shadows->spare.references += 2;
            return &shadows->spare;
        }
        slab->next = shadows->slabs;
        shadows->slabs = slab;
        for (int i = SLAB_SIZE; i--;) {
            slab->shadows[i].next_free = shadows->first_free;
            shadows->first_free = &slab->shadows[i];
        }
    }
    Shadow *shadow = shadows->first_free;
    shadows->first_free = shadow->next_free;
    clear_small(shadow, sizeof *shadow);
    shadow->references = 1;
    shadow->length = UNKNOWN_LENGTH;
    return shadow;
}

void
slots_free(Shadow *shadow)
{
    if (shadow->capacity && shadow->slots != shadow->inline_slots) {
        free(shadow->slots); /* or `entries`, which is the same word */
    }
    shadow->keyed = false;
    shadow->capacity = 0;
    shadow->first = 0;
    shadow->length = UNKNOWN_LENGTH;
}

void
shadow_release(Shadow *shadow)
{
    if (shadow && !--shadow->references) {
        slots_free(shadow);
        shadow_release(shadow->account);
        shadow->next_free = shadows->first_free;
        shadows->first_free = shadow;
    }
}

/* Takes over the caller's reference. */
void
shadow_attach(const void *block, Shadow *shadow)
{
    Shadow **place = shadow_place(block);
    if (!place) {
        uint64_t address = (uintptr_t)block;
        Shadow ****region = &shadows->pages[(uint16_t)(address >> 2 * PAGE_BITS)];
        if (*region || (*region = calloc(1 << PAGE_BITS, sizeof(Shadow **)))) {
            (*region)[(uint16_t)(address >> PAGE_BITS)] = calloc(PAGE_ENTRIES, sizeof(Shadow *));
        }
        if (!(place = shadow_place(block))) {
            graph_fail();
            return;
        }
    }
    shadow_release(*place);
    *place = shadow;
}

static void
shadow_visit(Shadow *shadow, NodeVisitor visit)
{
    visit(&shadow->base);
    visit(&shadow->shape);
    visit(&shadow->moved);
    visit(&shadow->summary);
    for (uint32_t place = 0; place < shadow->capacity; place++) {
        visit(slot_at(shadow, place));
        if (shadow->keyed) {
            visit(&shadow->entries[place].place);
        }
    }
}

void
shadows_visit(NodeVisitor visit)
{
    for (Slab *slab = shadows->slabs; slab; slab = slab->next) {
        for (Shadow *shadow = slab->shadows; shadow < slab->shadows + SLAB_SIZE; shadow++) {
            if (shadow->references) {
                shadow_visit(shadow, visit);
            }
        }
    }
}

void
shadows_clear(void)
{
    for (size_t region = 0; region < 1 << PAGE_BITS; region++) {
        for (size_t i = 0; shadows->pages[region] && i < 1 << PAGE_BITS; i++) {
            Shadow **page = shadows->pages[region][i];
            for (size_t entry = 0; page && entry < PAGE_ENTRIES; entry++) {
                shadow_release(page[entry]);
            }
            free(page);
        }
        if (shadows->pages[region]) {
            free(shadows->pages[region]);
            shadows->pages[region] = NULL;
        }
    }
}
