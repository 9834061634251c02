/* Python's way to the graph: questions about a finished one, and what the sink has of the one that is being written. */
#pragma once

#include "port/cpython.h"

extern const PyMethodDef answering_functions[];
