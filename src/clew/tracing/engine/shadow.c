/* Shadows by address. Addresses are reused, and holding an object would delay its finaliser, so we watch it die. */
#include "shadow.h"

#define SLAB_SIZE 512
#define PAGE_ENTRIES (1 << (PAGE_BITS - GRAIN_BITS))

typedef struct Slab {
    struct Slab *next;
    Shadow shadows[SLAB_SIZE];
} Slab;

Shadow ***shadow_pages[1 << PAGE_BITS];
static Slab *slabs;
static Shadow *free_shadows;
static Shadow spare; /* handed out once memory has run out, so that callers need not check */

Shadow *
shadow_new(void)
{
    if (!free_shadows) {
        Slab *slab = calloc(1, sizeof *slab);
        if (!slab) {
            graph_fail();
            spare.references += 2;
            return &spare;
        }
        slab->next = slabs;
        slabs = slab;
        for (int i = SLAB_SIZE; i--;) {
            slab->shadows[i].next_free = free_shadows;
            free_shadows = &slab->shadows[i];
        }
    }
    Shadow *shadow = free_shadows;
    free_shadows = shadow->next_free;
    *shadow = (Shadow){.references = 1, .length = UNKNOWN_LENGTH};
    return shadow;
}

void
shadow_release(Shadow *shadow)
{
    if (shadow && !--shadow->references) {
        slots_free(shadow);
        shadow->next_free = free_shadows;
        free_shadows = shadow;
    }
}

/* Takes over the caller's reference. */
void
shadow_attach(const void *block, Shadow *shadow)
{
    Shadow **place = shadow_place(block);
    if (!place) {
        uint64_t address = (uintptr_t)block;
        Shadow ****region = &shadow_pages[(uint16_t)(address >> 2 * PAGE_BITS)];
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

void
shadows_visit(NodeVisitor visit)
{
    for (Slab *slab = slabs; slab; slab = slab->next) {
        for (Shadow *shadow = slab->shadows; shadow < slab->shadows + SLAB_SIZE; shadow++) {
            if (shadow->references) {
                visit(&shadow->base);
                visit(&shadow->shape);
                visit(&shadow->moved);
                visit(&shadow->summary);
                slots_visit(shadow, visit);
            }
        }
    }
}

void
shadows_clear(void)
{
    for (size_t region = 0; region < 1 << PAGE_BITS; region++) {
        for (size_t i = 0; shadow_pages[region] && i < 1 << PAGE_BITS; i++) {
            Shadow **page = shadow_pages[region][i];
            for (size_t entry = 0; page && entry < PAGE_ENTRIES; entry++) {
                shadow_release(page[entry]);
            }
            free(page);
        }
        if (shadow_pages[region]) {
            free(shadow_pages[region]);
            shadow_pages[region] = NULL;
        }
    }
}

static inline void
forget(const void *block)
{
    Shadow **place = shadow_place(block);
    if (place && *place) {
        shadow_release(*place);
        *place = NULL;
    }
}

/* Most objects die in the object allocator. Our hook keeps the allocator's context, so it passes the rest straight on.
 */
static PyMemAllocatorEx allocator;
static bool hook_ran;

static void
free_block(void *context, void *block)
{
    hook_ran = true;
    forget(block);
    allocator.free(context, block);
}

/* These types keep their dead for reuse. A type's own trashcan works only while it is the type's deallocator. */
#define RECYCLED_CONTAINERS(X) X(PyList_Type) X(PyDict_Type) X(PyTuple_Type)
#define RECYCLED_ITERATORS(X) X(PyListIter_Type) X(PyTupleIter_Type) X(PyRangeIter_Type)
#define RECYCLED(X)        \
    RECYCLED_CONTAINERS(X) \
    RECYCLED_ITERATORS(X)

#define CONTAINER_DEALLOC(type)                  \
    static destructor type##_dealloc;            \
    static void type##_forget(PyObject *object)  \
    {                                            \
        PyObject_GC_UnTrack(object);             \
        Py_TRASHCAN_BEGIN(object, type##_forget) \
        forget(block_of(object));                \
        type##_dealloc(object);                  \
        Py_TRASHCAN_END                          \
    }
#define ITERATOR_DEALLOC(type)                  \
    static destructor type##_dealloc;           \
    static void type##_forget(PyObject *object) \
    {                                           \
        forget(block_of(object));               \
        type##_dealloc(object);                 \
    }
RECYCLED_CONTAINERS(CONTAINER_DEALLOC)
RECYCLED_ITERATORS(ITERATOR_DEALLOC)

/* Safe to repeat, as it must be after `tracemalloc.stop()` has put back an allocator from before ours. */
void
deaths_watch(void)
{
    hook_ran = false;
    PyObject_Free(PyObject_Malloc(1));
    if (!hook_ran) {
        PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &allocator);
        PyMemAllocatorEx hooked = allocator;
        hooked.free = free_block;
        PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &hooked);
    }
#define WRAP(type)                          \
    if (type.tp_dealloc != type##_forget) { \
        type##_dealloc = type.tp_dealloc;   \
        type.tp_dealloc = type##_forget;    \
    }
    RECYCLED(WRAP)
}

void
deaths_ignore(void)
{
    PyMemAllocatorEx current;
    PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &current);
    if (current.free == free_block) { /* otherwise a later hook calls ours, which has to stay */
        PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &allocator);
    }
#define UNWRAP(type)                        \
    if (type.tp_dealloc == type##_forget) { \
        type.tp_dealloc = type##_dealloc;   \
    }
    RECYCLED(UNWRAP)
}
