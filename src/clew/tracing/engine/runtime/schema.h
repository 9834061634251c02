/* Written by `make headers`, from summary/schema.py. */
#pragma once
/* clang-format off */

#include "port/platform.h"

typedef enum {
    OP_END, OP_ENTER, OP_NODE, OP_BRANCH, OP_CATCH, OP_GLOBAL, OP_NAME, OP_NAMESPACE, OP_ADOPT, OP_BUILD, OP_DEFINED,
    OP_GATHERED, OP_MIGHT, OP_CHECK, OP_HIT, OP_WATCH, OP_SEED, OP_CAPTURE, OP_SECRET, OP_STEP, OP_RETURN, OP_YIELD,
    OP_LOAD_CELL, OP_STORE_CELL, OP_STORE_NAME, OP_DELETE_NAME, OP_LOAD_ATTRIBUTE, OP_STORE_ATTRIBUTE,
    OP_DELETE_ATTRIBUTE, OP_LOAD_SUPER, OP_LOAD_ITEM, OP_STORE_ITEM, OP_DELETE_ITEM, OP_CONTAINS, OP_OPERATE, OP_TEST,
    OP_ITERATE, OP_NEXT, OP_UNPACK, OP_CALL, OP_CALL_STAR, OP_APPLY, OP_MATCH_KEYS, OP_MATCH_CLASS,
} Operation;

enum {
    FLAG_SHIFT = 8, PROBE_SPACING = 4, INPUT_COUNT = 4,
};

enum {
    OPERATION_COUNT = 44,
};

typedef struct {
    uint32_t has_run, tail, exception;
} Header;

typedef struct {
    uint32_t offset, segment, place, site, has_raised;
} Failure;

typedef struct {
    uint32_t sites, registers, slots, arguments, cursors, watches, code_units, flags, positional_only, positional, keyword_only;
} Layout;

typedef struct { uint32_t word; } EndOp;
typedef struct { uint32_t word, region; } EnterOp;
typedef struct { uint32_t word, site, result, on[INPUT_COUNT]; } NodeOp;
typedef struct { uint32_t word, site, result, on[INPUT_COUNT]; } BranchOp;
typedef struct { uint32_t word, result; } CatchOp;
typedef struct { uint32_t word, result, name; } GlobalOp;
typedef struct { uint32_t word, handed, result, name, or_global; } NameOp;
typedef struct { uint32_t word; } NamespaceOp;
typedef struct { uint32_t word, object, keywords; } AdoptOp;
typedef struct { uint32_t word, object, keys, shape; } BuildOp;
typedef struct { uint32_t word, object, by; } DefinedOp;
typedef struct { uint32_t word, object, result; } GatheredOp;
typedef struct { uint32_t word, object, branch, where, name; } MightOp;
typedef struct { uint32_t word, value; } CheckOp;
typedef struct { uint32_t word, watch, watchpoint, is_lap; } HitOp;
typedef struct { uint32_t word, object, watch, watchpoint, value; } WatchOp;
typedef struct { uint32_t word, watch, watchpoint, result; } SeedOp;
typedef struct { uint32_t word, object, value, search, runs; } CaptureOp;
typedef struct { uint32_t word, object, value, name; } SecretOp;
typedef struct { uint32_t word, site, result, on[INPUT_COUNT]; } StepOp;
typedef struct { StepOp step; uint32_t object, guards; } ReturnOp;
typedef struct { StepOp step; uint32_t object, delivers; } YieldOp;
typedef struct { StepOp step; uint32_t cell; } LoadCellOp;
typedef struct { StepOp step; uint32_t cell; } StoreCellOp;
typedef struct { StepOp step; uint32_t name, is_global; } StoreNameOp;
typedef struct { StepOp step; uint32_t name, is_global; } DeleteNameOp;
typedef struct { StepOp step; uint32_t owner, name; } LoadAttributeOp;
typedef struct { StepOp step; uint32_t owner, object, name; } StoreAttributeOp;
typedef struct { StepOp step; uint32_t owner, name; } DeleteAttributeOp;
typedef struct { StepOp step; uint32_t after, owner, name; } LoadSuperOp;
typedef struct { StepOp step; uint32_t container, key; } LoadItemOp;
typedef struct { StepOp step; uint32_t container, key, object, value; } StoreItemOp;
typedef struct { StepOp step; uint32_t container, key; } DeleteItemOp;
typedef struct { StepOp step; uint32_t item, container; } ContainsOp;
typedef struct { StepOp step; uint32_t left, right, operators; } OperateOp;
typedef struct { StepOp step; uint32_t object; } TestOp;
typedef struct { StepOp step; uint32_t iterable, cursor; } IterateOp;
typedef struct { StepOp step; uint32_t iterator, cursor, item; } NextOp;
typedef struct { StepOp step; uint32_t iterable, star; } UnpackOp;
typedef struct { StepOp step; uint32_t callee, receiver, keywords; } CallOp;
typedef struct { StepOp step; uint32_t callee, positional, keywords; } CallStarOp;
typedef struct { StepOp step; uint32_t callee, model; } ApplyOp;
typedef struct { StepOp step; uint32_t subject, keys; } MatchKeysOp;
typedef struct { StepOp step; uint32_t subject, type, names, positional; } MatchClassOp;

static const char *const NAME_OF[] = {
    "END", "ENTER", "NODE", "BRANCH", "CATCH", "GLOBAL", "NAME", "NAMESPACE", "ADOPT", "BUILD", "DEFINED", "GATHERED",
    "MIGHT", "CHECK", "HIT", "WATCH", "SEED", "CAPTURE", "SECRET", "STEP", "RETURN", "YIELD", "LOAD_CELL", "STORE_CELL",
    "STORE_NAME", "DELETE_NAME", "LOAD_ATTRIBUTE", "STORE_ATTRIBUTE", "DELETE_ATTRIBUTE", "LOAD_SUPER", "LOAD_ITEM",
    "STORE_ITEM", "DELETE_ITEM", "CONTAINS", "OPERATE", "TEST", "ITERATE", "NEXT", "UNPACK", "CALL", "CALL_STAR",
    "APPLY", "MATCH_KEYS", "MATCH_CLASS",
};

/* The fields of each operation, as the letters of `Field`. */
static const char *const FIELDS_OF[] = {
    "", "g", "sw4", "sw4G", "wG", "wn", "pwnb", "", "pb", "porR", "pr", "pw", "prin", "r", "hib", "phir", "hiw", "prbi",
    "prn", "sw4", "sw4pg", "sw4pb", "sw4p", "sw4p", "sw4nb", "sw4nb", "sw4pn", "sw4ppn", "sw4pn", "sw4ppn", "sw4pp",
    "sw4pppr", "sw4pp", "sw4pp", "sw4ppoP", "sw4p", "sw4pc", "sw4pcw", "sw4piW", "sw4ppoRP", "sw4ppp", "sw4pmRP",
    "sw4pp", "sw4pppi",
};
