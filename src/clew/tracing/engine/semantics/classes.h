/* What a class says of a name, cached for as long as CPython's version tag says that the class is unchanged. */
#pragma once

#include "semantics/signature.h"

/* The special names that the engine looks up: `names->init_` is "__init__". */
/* clang-format off */
#define NAMES(X) \
    X(annotations_) X(defaults_) X(kwdefaults_) \
    X(bool_) X(call_) X(class_) X(contains_) X(delattr_) X(delitem_) X(dict_) X(doc_) X(get_) X(getattr_) \
    X(getattribute_) X(getitem_) X(init_) X(iter_) X(len_) X(match_args_) X(new_) X(next_) X(set_) X(setattr_) X(setitem_)
/* clang-format on */
#define AS_NAME(name) PyObject *name;
typedef struct {
    NAMES(AS_NAME)
    PyObject *f_locals;
} Names;

typedef enum { ABSENT, PLAIN, TRACED_DESCRIPTOR, NATIVE_DESCRIPTOR, PYTHON_DESCRIPTOR, CACHING_DESCRIPTOR } Lookup;

typedef struct {
    PyObject *value;   /* borrowed from the class */
    Signature *traced; /* if it is a traced function or descriptor */
    Node node;
    uint8_t lookup;
    bool untraced; /* a Python function that we cannot see into */
} ClassAttribute;

/* What there is to loading an attribute, besides the node of the owner's type: a slot of the owner, nothing, a slot of
 * its dict, or what the owner says of the name as a class. */
enum { THE_LONG_WAY, FROM_INSTANCE, FROM_TYPE, FROM_MODULE, FROM_CLASS };

typedef struct {
    unsigned int version;
    uint8_t loads;
    bool stores_plainly; /* in the instance's slot */
    Key key;
    ClassAttribute attribute;
} CachedAttribute;

#define CACHED_ATTRIBUTES 4096
typedef struct {
    CachedAttribute cached[CACHED_ATTRIBUTES];
} Classes;

extern Names *const names;
extern Classes *const classes;

/* Here and below, `name` is an exact string. */
ClassAttribute class_attribute(PyTypeObject *type, PyObject *name);
Node class_inherited(PyTypeObject *type, PyObject *after, Key key);
void class_forget(PyTypeObject *type);
void classes_forget(void);

HOT CachedAttribute *
class_cache_place(PyTypeObject *type, Key key)
{
    return &classes->cached[((uint32_t)key + type->tp_version_tag * 31) % CACHED_ATTRIBUTES];
}

/* A type whose version is 0 has none, and matches no entry. */
HOT CachedAttribute *
class_cached(PyTypeObject *type, Key key)
{
    CachedAttribute *entry = class_cache_place(type, key);
    return entry->version == type->tp_version_tag && entry->key == key ? entry : NULL;
}
