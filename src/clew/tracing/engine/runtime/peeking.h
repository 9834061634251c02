/* Look into objects for Python, without running any of the program's code. */
#pragma once

#include "port/cpython.h"

extern const PyMethodDef peeking_functions[];
