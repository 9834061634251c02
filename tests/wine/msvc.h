/* Lets clang, in its MSVC mode, read the engine without Microsoft's headers. MinGW's stand in for those, and need GNU C.
 * Python's headers and the engine then see a compiler that is MSVC alone. */
#define _setjmp mingw_setjmp /* clang declares it too, in another way */
#include <setjmp.h>
#undef _setjmp
#define __MINGW_IMPORT extern

#include <assert.h>
#include <basetsd.h>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <intrin.h>
#include <inttypes.h>
#include <io.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <wchar.h>

#undef __GNUC__
#undef __clang__
#undef __MINGW32__
#undef __forceinline
#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"
#undef __has_attribute
#undef __has_builtin
#pragma GCC poison __attribute__ __int128 __uint128_t __typeof__ __asm__
#pragma GCC poison __builtin_expect __builtin_unreachable __builtin_prefetch __builtin_ctzll __builtin_clzll
