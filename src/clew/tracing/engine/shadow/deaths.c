#include "shadow/deaths.h"
#include "shadow/shadow.h"

static inline void
forget(const void *block)
{
    Shadow **place = shadow_place(block);
    if (place && *place) {
        shadow_release(*place);
        *place = NULL;
    }
}

/* Most objects die in the object allocator. Our hook keeps the allocator's context, and passes the rest on. */
static void
free_block(void *context, void *block)
{
    deaths->hook_ran = true;
    forget(block);
    deaths->allocator.free(context, block);
}

/* A type's own trashcan works only while it is the type's deallocator. */
#define CONTAINER_DEALLOC(type)                  \
    static void type##_forget(PyObject *object)  \
    {                                            \
        PyObject_GC_UnTrack(object);             \
        Py_TRASHCAN_BEGIN(object, type##_forget) \
        forget(block_of(object));                \
        deaths->of_##type(object);               \
        Py_TRASHCAN_END                          \
    }
#define ITERATOR_DEALLOC(type)                  \
    static void type##_forget(PyObject *object) \
    {                                           \
        forget(block_of(object));               \
        deaths->of_##type(object);              \
    }
RECYCLED_CONTAINERS(CONTAINER_DEALLOC)
RECYCLED_ITERATORS(ITERATOR_DEALLOC)

/* Safe to repeat, as it must be after `tracemalloc.stop()` has put back an allocator from before ours. */
void
deaths_watch(void)
{
    deaths->hook_ran = false;
    PyObject_Free(PyObject_Malloc(1));
    if (!deaths->hook_ran) {
        PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &deaths->allocator);
        PyMemAllocatorEx hooked = deaths->allocator;
        hooked.free = free_block;
        PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &hooked);
    }
#define WRAP(type)                           \
    if (type.tp_dealloc != type##_forget) {  \
        deaths->of_##type = type.tp_dealloc; \
        type.tp_dealloc = type##_forget;     \
    }
    RECYCLED(WRAP)
}

void
deaths_ignore(void)
{
    PyMemAllocatorEx current;
    PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &current);
    if (current.free == free_block) { /* otherwise a later hook calls ours, which has to stay */
        PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &deaths->allocator);
    }
#define UNWRAP(type)                         \
    if (type.tp_dealloc == type##_forget) {  \
        type.tp_dealloc = deaths->of_##type; \
    }
    RECYCLED(UNWRAP)
}
