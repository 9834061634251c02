/* The sink that folds. */
#pragma once

#include "graph/graph.h"

/* Gives the visitor every place outside the arena that holds a node. */
typedef void (*Roots)(NodeVisitor visit);

void fold(Roots roots);
/* The answer to a forward question. */
void fold_affected_sites(Roots roots, Words *sites);
