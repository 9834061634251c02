/* A library's function is instrumented when it is first called, as most never are.
 *
 * Traced code sees its callee before the call, and has it adopted. C code does not, so each function that C code could
 * get at is given an entry that has it adopted: `first_entry`, which runtime/hooks.c supplies.
 */
#include "semantics/libraries.h"

Signature *
adopt(PyObject *callable)
{
    PyObject *function = PyMethod_Check(callable) ? PyMethod_GET_FUNCTION(callable) : callable;
    if (!PyFunction_Check(function)) {
        return NULL;
    }
    Signature *signature = signature_of(function);
    if (signature || shadow_of(function)->offered) {
        return signature;
    }
    Py_INCREF(function);
    if (PyVectorcall_Function(function) == python->first_entry) {
        set_entry(function, python->plain_entry);
    }
    Py_XDECREF(ask(python->adopt, &function, 1));
    signature = signature_of(function);
    shadow_of(function)->offered = !signature;
    Py_DECREF(function);
    return signature;
}

static void
await_call(PyObject *function)
{
    if (function && PyFunction_Check(function) && !signature_of(function) && !shadow_of(function)->offered) {
        shadow_of(function)->awaited = true;
        if (PyVectorcall_Function(function) == python->plain_entry) {
            set_entry(function, python->first_entry);
        }
    }
}

/* C code that is given an object may call any of its methods. */
void
await_methods(PyTypeObject *type)
{
    shadow_of((PyObject *)type)->offered = true;
    for (Py_ssize_t i = 0; type->tp_mro && i < PyTuple_GET_SIZE(type->tp_mro); i++) {
        PyTypeObject *base = (PyTypeObject *)PyTuple_GET_ITEM(type->tp_mro, i);
        bool is_python = !PyType_HasFeature(base, Py_TPFLAGS_IMMUTABLETYPE) && base->tp_dict;
        PyObject *member;
        for (Py_ssize_t position = 0; is_python && PyDict_Next(base->tp_dict, &position, NULL, &member);) {
            await_call(member);
            if (PyObject_TypeCheck(member, &PyProperty_Type)) {
                await_call(native_member(member, "fget"));
                await_call(native_member(member, "fset"));
                await_call(native_member(member, "fdel"));
            }
            else if (Py_IS_TYPE(member, &PyStaticMethod_Type) || Py_IS_TYPE(member, &PyClassMethod_Type)) {
                await_call(native_member(member, "__func__"));
            }
        }
    }
}

void
await_calls_of(PyObject *object)
{
    await_class(Py_TYPE(object));
    if (PyType_Check(object)) {
        await_class((PyTypeObject *)object);
    }
    await_call(PyMethod_Check(object) ? PyMethod_GET_FUNCTION(object) : object);
}

static int
visit_reference(PyObject *object, void *Py_UNUSED(context))
{
    await_call(object);
    return 0;
}

void
await_calls_within(PyObject *object)
{
    if (PyObject_IS_GC(object) && !shadow_of(object)->offered) {
        shadow_of(object)->offered = true;
        Py_TYPE(object)->tp_traverse(object, visit_reference, NULL);
    }
}
