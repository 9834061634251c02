#include "graph/table.h"

bool
table_grow(Table *table)
{
    Table larger = {NULL, table->count, table->size ? 2 * table->size : 16};
    if (!larger.size || !(larger.rows = calloc(larger.size, sizeof(Row)))) {
        return false;
    }
    EACH_ROW(row, table) {
        *table_row(&larger, row->node) = *row;
    }
    free(table->rows);
    *table = larger;
    return true;
}
