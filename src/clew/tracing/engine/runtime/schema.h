/* Written by `make headers`, from summary/schema.py. */
#pragma once
/* clang-format off */

#include "port/platform.h"

typedef enum {
    OP_END, OP_ENTER, OP_NODE, OP_BRANCH, OP_CATCH, OP_CONSTANT, OP_GLOBAL, OP_NAME, OP_NAMESPACE, OP_ADOPT, OP_BUILD,
    OP_DEFINED, OP_GATHERED, OP_MIGHT, OP_CHECK, OP_HIT, OP_WATCH, OP_SEED, OP_CAPTURE, OP_SECRET, OP_STEP, OP_RETURN,
    OP_YIELD, OP_LOAD_CELL, OP_STORE_CELL, OP_STORE_NAME, OP_DELETE_NAME, OP_LOAD_ATTRIBUTE, OP_STORE_ATTRIBUTE,
    OP_DELETE_ATTRIBUTE, OP_LOAD_SUPER, OP_LOAD_ITEM, OP_STORE_ITEM, OP_DELETE_ITEM, OP_CONTAINS, OP_OPERATE, OP_TEST,
    OP_ITERATE, OP_NEXT, OP_UNPACK, OP_CALL, OP_CALL_STAR, OP_APPLY, OP_MATCH_KEYS, OP_MATCH_CLASS,
} Operation;

enum {
    FLAG_SHIFT = 8, HANDLER = 1073741824,
};

typedef struct {
    uint32_t has_run, tail, operand;
} Header;

typedef struct {
    uint32_t offset, segment, place, site, has_raised;
} Failure;

typedef struct {
    uint32_t sites, registers, operands, cursors, watches, code_units, flags, positional_only, positional, keyword_only;
} Layout;

/* The fields of each operation, as the letters of `Field`. */
static const char *const FIELDS_OF[] = {
    "", "g", "swR", "swRG", "wG", "po", "wn", "wnbb", "", "b", "orR", "r", "w", "rin", "r", "hib", "hirb", "hiw", "rbi",
    "rn", "swR", "swRg", "swRb", "swR", "swR", "swRnb", "swRnb", "swRn", "swRn", "swRn", "swRn", "swR", "swRr", "swR",
    "swR", "swRoi", "swR", "swRc", "swRcw", "swRiW", "swRoR", "swR", "swRmR", "swR", "swRi",
};
