/* The engine's Python types. */
#pragma once

#include "port/cpython.h"

extern PyTypeObject Routine_Type, Frame_Type, Model_Type, Mark_Type;
