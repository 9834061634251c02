#include "semantics/definitions.h"
#include "semantics/classes.h"

/* Whatever calls a function unseen may leave it to its defaults, and may have found it as a special method. */
void
function_defined(PyObject *function, Node node)
{
    if (!PyFunction_Check(function) || !signature_of(function)) {
        return;
    }
    PyObject *defaults[] = {PyFunction_GET_DEFAULTS(function), PyFunction_GET_KW_DEFAULTS(function)};
    for (int i = 0; i < 2; i++) {
        node = node_join(node, defaults[i] ? shadow_contents(shadow_find(defaults[i])) : 0);
    }
    if (defaults[0] && !shadow_find(defaults[0])) {
        node = node_join(node, literal_of(signature_of(function), names->defaults_));
    }
    Shadow *mailbox = shadow_of((PyObject *)signature_of(function));
    mailbox->base = node_join(mailbox->base, node);
}

/* The copy keeps what has been stored in it since, as by `__init_subclass__`. */
static void
copy_names(Shadow *copy, const Shadow *namespace)
{
    copy->named = true;
    copy->base = node_join(copy->base, namespace->base);
    copy->summary = 0;
    for (uint32_t i = 0; namespace->keyed && i < namespace->capacity; i++) {
        Entry entry = namespace->entries[i];
        if (entry.node && !key_slot(copy, entry.key)) {
            key_write(copy, entry.key, entry.node);
        }
    }
}

/* A class copies its body's namespace. A metaclass that we cannot see into may have made anything of it. */
void
namespace_gathered(PyObject *made, Shadow *namespace, Node *node)
{
    if (namespace && (PyType_Check(made) || PyDict_CheckExact(made)) && shadow_of(made) != namespace) {
        copy_names(shadow_of(made), namespace);
    }
    if (PyType_Check(made)) {
        class_forget((PyTypeObject *)made);
    }
    if (!PyDict_CheckExact(made) && !Py_IS_TYPE(made, &PyType_Type) && !Py_IS_TYPE(made, python->abstract_type)) {
        *node = node_join(*node, shadow_contents(namespace));
    }
}
