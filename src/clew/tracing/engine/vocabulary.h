/* The words that Python and C share. The module exports each list, so it is written only here. */
#pragma once
/* clang-format off */

/* The operations of a summary. `summary.py` says what their operands are. Those from STEP on are steps. */
#define OPERATIONS(X) \
    X(END) X(ENTER) X(NODE) X(BRANCH) X(CATCH) X(CONSTANT) X(GLOBAL) X(NAME) X(NAMESPACE) X(ADOPT) X(DEFINED) \
    X(BUILD) X(CLASS) X(HIT) X(WATCH) X(SEED) X(CAPTURE) X(CHECK) X(MIGHT) \
    X(STEP) X(RETURN) X(YIELD) X(LOAD_CELL) X(STORE_CELL) X(STORE_NAME) X(DELETE_NAME) X(LOAD_ATTRIBUTE) \
    X(STORE_ATTRIBUTE) X(DELETE_ATTRIBUTE) X(LOAD_SUPER) X(LOAD_ITEM) X(STORE_ITEM) X(DELETE_ITEM) X(CONTAINS) \
    X(OPERATE) X(TEST) X(ITERATE) X(NEXT) X(UNPACK) X(CALL) X(CALL_STAR) X(APPLY) X(MATCH_KEYS) X(MATCH_CLASS)

/* How the instances of a type are read. The catalogue says which types are which. */
#define KINDS(X) \
    X(UNKNOWN) X(ATOM) X(LIST) X(TUPLE) X(DICT) X(DEFAULT_DICT) X(SET) X(OWN) X(THREAD_LOCAL) X(LIBRARY) X(SEALED) \
    X(ALIAS) X(CURSOR) X(KEYS) X(WRAPPER) X(PIPE) X(RELAY) X(GENERATOR) X(FUNCTION) X(METHOD) X(BUILTIN) X(CLASS) \
    X(MODULE) X(RECORD) X(BOX) X(READER) X(SIEVE) X(FLATTENER) X(PARTIAL) X(PROMISE) X(CONTEXTUAL) X(DRIVER)

/* Library calls that are followed by key or by index. */
#define SPECIALS(X) \
    X(NONE) X(GET) X(SET) X(DELETE) X(TAKE) X(SET_DEFAULT) X(ADD) X(CONTAINS) X(MERGE) X(CLEAR) X(APPEND) \
    X(APPEND_LEFT) X(INSERT) X(POP) X(POP_LEFT) X(EXTEND) X(SLICE) X(GET_ATTRIBUTE) X(SET_ATTRIBUTE) \
    X(SET_ATTRIBUTE_RAW) X(DELETE_ATTRIBUTE) X(ATTRIBUTES) X(MEMO) X(DELETE_ATTRIBUTE_RAW) X(WATCH_DEATHS) \
    X(REORDER) X(SEARCH) X(SIFT) X(FORMAT) X(PARTIAL) X(LOAD) X(DEREFERENCE) X(HEAP)

/* What a call does to an argument. Each way to read includes the one before, so `|` takes the greater. */
#define EFFECTS(X) \
    X(SHAPE, 1) X(ITEMS, 3) X(VALUE, 7) X(ALL, 15) X(CHANGE, 16) X(WRECK, 32) X(CALLS, 64) X(KEEPS, 128) \
    X(BOUNDED, 256) X(BY_KEY, 512) X(AGAIN, 1024) X(SEEPS, 2048) X(RESET, 4096) X(EACH, 8192) X(FIELDS, 16384) \
    X(TWICE, 32768)

#define FLAGS(X) \
    /* of a step */ X(CATCHING, 1) X(DISCARDED, 2) X(AWAITING, 4) X(RERAISING, 8) \
    /* of a probe */ X(HANDLER, 1 << 30) \
    /* of a program */ X(SILENT, 1) X(COROUTINE, 2) X(CLASS_BODY, 4) X(STAR, 8) X(STAR_STAR, 16) \
    /* of a model */ X(FEEDS_BACK, 1) X(ORACLE, 2) X(HAS_CALLBACK, 4) \
    /* of an operator */ X(SHALLOW, 1) X(IN_PLACE, 2) X(COMPARES, 4)

#define AS_OPERATION(name) OP_##name,
#define AS_KIND(name) KIND_##name,
#define AS_SPECIAL(name) SPECIAL_##name,
#define AS_VALUE(name, value) name = value,

enum { OPERATIONS(AS_OPERATION) };
typedef enum { KINDS(AS_KIND) } Kind;
typedef enum { SPECIALS(AS_SPECIAL) } Special;
enum { EFFECTS(AS_VALUE) FLAGS(AS_VALUE) };
typedef uint32_t Effect;
