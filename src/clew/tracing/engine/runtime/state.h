#pragma once

#include "port/cpython.h"
#include "graph/graph.h"

/* Every place outside the arena that holds a node. */
void visit_roots(NodeVisitor visit);
