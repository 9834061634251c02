/* The only file that sees the interpreter's private headers. */
#define Py_BUILD_CORE_MODULE
#include "port/activation.h"

#if PY_VERSION_HEX < 0x030E0000
#include <internal/pycore_frame.h>
#else
#include <internal/pycore_interpframe_structs.h>
#endif

#if PY_VERSION_HEX < 0x030D0000
#define CODE_OF(frame) ((frame)->f_code)
#elif PY_VERSION_HEX < 0x030E0000
#define CODE_OF(frame) ((PyCodeObject *)(frame)->f_executable)
#else
#define CODE_OF(frame) ((PyCodeObject *)untagged((frame)->f_executable.bits))
#endif

#if PY_VERSION_HEX < 0x030D0000
#define INSTRUCTION_OF(frame) ((frame)->prev_instr)
#else
#define INSTRUCTION_OF(frame) ((frame)->instr_ptr)
#endif

bool
activation_find(Activation *found, PyObject *constant, Py_ssize_t code_size)
{
    struct _PyInterpreterFrame *frame = CURRENT_FRAME(PyThreadState_Get());
    PyCodeObject *code = frame ? CODE_OF(frame) : NULL;
    if (!code || !PyCode_Check(code) || Py_SIZE(code) != code_size || last_constant((PyObject *)code) != constant) {
        return false;
    }
    found->slots = (const uintptr_t *)frame->localsplus;
    found->instruction = (const char *const *)&INSTRUCTION_OF(frame);
    found->start = code->co_code_adaptive;
    found->globals = frame->f_globals;
    return true;
}
