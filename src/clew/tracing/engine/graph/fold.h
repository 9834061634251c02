/* The sink that folds. */
#pragma once

#include "graph/graph.h"

/* Gives the visitor every place outside the arena that holds a node. */
typedef void (*Roots)(NodeVisitor visit);

bool fold_is_due(void);
void fold(Roots roots);
/* The tape has ended. The graph fails unless its nodes have twins. */
void fold_from_now_on(Roots roots);
/* The answer to a forward question. */
void fold_affected_sites(Roots roots, Words *sites);
