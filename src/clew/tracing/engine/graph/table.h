/* A map from a few nodes, out of many, to a word each. */
#pragma once

#include "graph/nodes.h"

typedef struct {
    Node node; /* 0 if the row is free */
    uint32_t word;
} Row;

/* Open addressing, at most half full. All zero is an empty table. */
typedef struct {
    Row *rows;
    uint32_t count, size;
} Table;

bool table_grow(Table *table);

/* The node's row, or the free one where it belongs. The table must have rows. */
HOT Row *
table_row(const Table *table, Node node)
{
    uint32_t place = (uint32_t)(node * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    for (;; place++) {
        Row *row = &table->rows[place & (table->size - 1)];
        if (row->node == node || !row->node) {
            return row;
        }
    }
}

HOT uint32_t
table_get(const Table *table, Node node)
{
    return table->size ? table_row(table, node)->word : 0;
}

/* False if there is no memory. */
HOT bool
table_put(Table *table, Node node, uint32_t word)
{
    if (table->count >= table->size / 2 && !table_grow(table)) {
        return false;
    }
    Row *row = table_row(table, node);
    table->count += !row->node;
    *row = (Row){node, word};
    return true;
}

static inline void
table_clear(Table *table)
{
    free(table->rows);
    *table = (Table){0};
}

#define EACH_ROW(row, table)                                                          \
    for (Row *row = (table)->rows; row && row < (table)->rows + (table)->size; row++) \
        if (row->node)
