/* A debug build checks each operation against the schema before it runs, and that the engine read just its words. */
#pragma once

#include "runtime/frame.h"

/* Return the end of the operation at `pc`. */
static inline const uint32_t *
checked_end(const Routine *routine, const uint32_t *pc)
{
    const Layout *layout = &routine->layout;
    uint32_t operation = *pc++ % (1 << FLAG_SHIFT), objects = (uint32_t)PyTuple_GET_SIZE(routine->objects);
    ASSERT(operation < COUNT_OF(FIELDS_OF));
    for (const char *field = FIELDS_OF[operation]; *field; field++) {
        bool is_list = *field >= 'A' && *field <= 'Z';
        for (uint32_t count = is_list ? *pc++ : *field == '4' ? INPUT_COUNT : 1; count; count--) {
            uint32_t word = *pc++;
            switch (is_list ? *field - 'A' + 'a' : *field) {
                case '4':
                case 'r':
                    ASSERT(word < layout->registers);
                    break;
                case 'w':
                    ASSERT(word != NOTHING && word < layout->registers);
                    break;
                case 'g':
                    ASSERT(word + 1 < layout->registers);
                    break;
                case 's':
                    ASSERT(word < layout->sites);
                    break;
                case 'n':
                    ASSERT(word < objects && PyUnicode_CheckExact(PyTuple_GET_ITEM(routine->objects, word)));
                    break;
                case 'm':
                case 'o':
                    ASSERT(word < objects);
                    break;
                case 'p':
                    ASSERT(word <= layout->slots);
                    break;
                case 'c':
                    ASSERT(word < layout->cursors);
                    break;
                case 'h':
                    ASSERT(word < layout->watches);
                    break;
            }
        }
    }
    ASSERT(pc <= routine->words + routine->words[0]);
    return pc;
}
