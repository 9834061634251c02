/* The engine runs the summaries that the instrumenter made. docs/architecture.md is the guide. */
#pragma once

#include "shadow.h"
#include "vocabulary.h"

#if PY_VERSION_HEX < 0x030C0000
#define py_recursion_remaining recursion_remaining
#endif

typedef struct Frame Frame;

/* The summary of one code object, and its last constant. It is empty bytes to `marshal`, `pickle` and `hash`. */
typedef struct {
    PyBytesObject bytes;
    uint32_t *words;
    PyObject *objects, *variables; /* tuples */
    Key *keys;                     /* of `objects` */
    Site first_site;
    uint32_t registers, operands, cursors, flags;
    uint32_t positional_only, positional, keyword_only;
    Frame *spare;
} Program;

#define LAST_POSITION 3
typedef struct Model {
    PyObject_HEAD
    Special special;
    uint32_t flags;
    Effect itself, positional[4], keyword; /* the last positional effect repeats */
    PyObject *keywords;                    /* a dict of the effects that differ from `keyword` */
    PyObject *steps, *plan, *assumption;   /* each may be None */
} Model;

/* A loop over a list or a tuple. The loop keeps the sequence alive. */
typedef struct {
    PyObject *sequence;
    Py_ssize_t index;
} Cursor;

/* A shadow that the running step will CHANGE, add ITEMS to, hand over (KEEPS), or read AGAIN when it ends. */
typedef struct {
    Shadow *shadow;
    Effect effect;
} Touch;

typedef struct {
    Frame *top;
} Thread;

#define NOTHING 0 /* the register that is always 0 */
#define FIRST_LOCAL 2

/* The state of one call. It lives at the bottom of that call's operand stack, and owns none of its objects. */
struct Frame {
    PyObject_HEAD
    Program *program;
    Frame *older, *newer; /* among all frames */
    Thread *thread;       /* while it runs */
    Frame *caller;
    uint32_t *tail; /* the rest of the block, which the next probe runs */
    PyObject *globals, *namespace;
    Shadow *mailbox;        /* of a coroutine that a library drives */
    Shadow *rest, *options; /* *args and **kwargs, until the objects are seen */
    uint64_t hit;
    bool inert, protected, fresh_hit;

    Node entry;    /* what called it */
    Node control;  /* what decided that this instruction runs */
    Node firm;     /* the same, without the steps of this block that merely did not raise */
    Node guard;    /* what everything from here on depends on: resumptions, and callees that did not raise */
    Node escaping; /* the part of that which its caller depends on too */

    /* The step that is running. */
    bool unfinished, feeds_back, checks, rewatches;
    uint32_t flags, result, clock;
    Site site;
    Effect reads;    /* how it reads what its callbacks return */
    Node last, bare; /* the step, under `control` and under `firm` */
    Node incoming;   /* what came back from traced code */
    Program *sole;   /* where that came from, if all from one place */
    Frame *prepared; /* the callee, with its arguments bound */
    Shadow *memo, *made;
    Key memo_key;
    size_t touch_count;

    /* These outlive a call, when the memory is used again. */
    Touch *touches;
    size_t touch_capacity;
    PyObject **operands; /* borrowed, and good only until the step begins */
    Cursor *cursors;
    Node registers[];
};

/* There is room before `objects` and `nodes` for the receivers of bound methods. */
#define RECEIVERS 3
typedef struct {
    PyObject **objects;
    Node *nodes;
    Py_ssize_t positional, count;
    PyObject **names;
} Arguments;

typedef struct {
    bool running, exact;
    int asking;
    PyObject *model_of, *kind_of, *stands_for, *adopt; /* Python decides these */
    PyObject *spawned, *returned;                      /* stand for the starts of threads, and for their results */
    PyObject *assumptions, *cut_off, *builtins;
    PyTypeObject *method_wrapper_type, *abstract_type;
    PyObject *error; /* raised while asking, for the probe to pass on */
    Thread *main_thread;
    Frame *expected;
    Node outcome, checked, watched;
    uint64_t wanted_hit, hits, watched_hit;
} Engine;

extern Engine engine;
extern PyTypeObject Program_Type, Frame_Type, Model_Type, Mark_Type;

/* The special names that the engine looks up: `names.init_` is "__init__". */
/* clang-format off */
#define NAMES(X) \
    X(bool_) X(call_) X(class_) X(contains_) X(delattr_) X(delitem_) X(dict_) X(func_) X(get_) X(getattr_) \
    X(getattribute_) X(getitem_) X(init_) X(iter_) X(len_) X(match_args_) X(new_) X(next_) X(set_) X(setattr_) X(setitem_)
/* clang-format on */
#define AS_NAME(name) PyObject *name;
extern struct Names {
    NAMES(AS_NAME)
    PyObject *fget;
} names;

/* module.c, mark.c */
void engine_visit_roots(NodeVisitor visit);
PyObject *mark_new(Node node);
Node mark_node(PyObject *mark);
void marks_visit(NodeVisitor visit);

/* ask.c: questions for Python */
PyObject *ask(PyObject *function, PyObject *const *arguments, size_t count);
Kind kind_of_type(PyTypeObject *type);
Model *model_of(PyObject *callable);
Shadow *alias_of(PyObject *object);
Node assume(Site site, PyObject *reason);
void assumptions_clear(void);

/* program.c, run.c */
int frame_probe(Frame *frame, PyObject *key, PyObject *object);
void frame_catch_up(Frame *frame, PyObject *traceback);

/* frame.c: calls, returns and resumptions */
Thread *this_thread(void);
Frame *frame_new(Program *program);
PyObject *frame_enter(Program *program);
void frame_resume(Frame *frame);
void frame_suspend(Frame *frame);
void frame_deliver(Frame *frame, Node node, PyObject *object);
void frame_return(Frame *frame, PyObject *object, Node guards);
Node frame_failure(Frame *frame);
void frames_visit(NodeVisitor visit);
void frames_stop(void);

/* step.c: the beginning and end of one instruction */
void step_touch(Frame *frame, Shadow *shadow, Effect effect);
void step_apply_touches(Frame *frame, Node node, Effect which);
void step_remember(Frame *frame, Shadow *shadow, Key key);
void step_finish(Frame *frame);
void step_release(Frame *frame);

/* definitions.c */
PyObject *namespace_now(void);
void arguments_adopt(Shadow **held, PyObject *object);
void function_defined(PyObject *function, Node node);
void class_defined(Frame *frame, PyObject *made, Node *node);

/* observe.c */
bool watch_wants(const Frame *frame);
void watch_value(Frame *frame, Node node, PyObject *object);
void capture_value(Node node, PyObject *value);
void might_have_written(Frame *frame, Node branch, uint32_t where, uint32_t name);

/* reach.c: what an object holds */
void reach_object(Frame *frame, Dependences *deps, PyObject *object, Effect effect);
void last_two_references(PyObject *object, PyObject *references[2]);

/* settled.c: containers whose items cannot change */
bool container_settle(PyObject *container);
void container_settled_by(Shadow *shadow, Node node);
bool is_frozen(Dependences *deps, PyObject *object);

/* heaps.c */
bool sift(Frame *frame, Dependences *deps, const Arguments *arguments, bool is_heap);

/* classes.c: what a class says of a name */
typedef enum { ABSENT, PLAIN, TRACED_DESCRIPTOR, NATIVE_DESCRIPTOR, PYTHON_DESCRIPTOR, CACHING_DESCRIPTOR } Lookup;
typedef struct {
    PyObject *value;  /* borrowed from the class */
    Program *program; /* if it is a traced function or descriptor */
    Node node;
    uint8_t lookup;
    bool untraced; /* a Python function that we cannot see into */
} ClassAttribute;
typedef struct {
    unsigned int version;
    bool loads_plainly, stores_plainly; /* the instance's slot and the class's node are all there is to it */
    Py_hash_t hash;
    ClassAttribute attribute;
} CachedAttribute;
#define CACHED_ATTRIBUTES 4096
extern CachedAttribute cached_attributes[CACHED_ATTRIBUTES];
ClassAttribute class_attribute(PyTypeObject *type, PyObject *name);
Node class_inherited(PyTypeObject *type, PyObject *after, Key key);
void class_adopt(PyObject *type, Shadow *namespace);
void classes_forget(void);

/* attributes.c */
Shadow *attributes_of(PyObject *object, bool make);
void attributes_expose(PyObject *object);
void attribute_read(Frame *frame, Dependences *deps, PyObject *object, PyObject *name, Key key);
void attribute_load(Frame *frame, Dependences *deps, PyObject *object, PyObject *name, Key key);
void attribute_store(Frame *frame, Dependences *deps, PyObject *object, PyObject *name, PyObject *value, bool raw);

/* items.c */
bool item_delegated(Frame *frame, Dependences *deps, PyObject *container, PyObject *method);
void item_read(Frame *frame, Dependences *deps, PyObject *container, PyObject *key);
void item_load(Frame *frame, Dependences *deps, PyObject *container, PyObject *key);
void item_store(Frame *frame, Dependences *deps, PyObject *container, PyObject *key, PyObject *value, Node node);
void item_delete(Frame *frame, Dependences *deps, PyObject *container, PyObject *key);
void item_contains(Frame *frame, Dependences *deps, PyObject *container, PyObject *item);
void items_extend(Frame *frame, Dependences *deps, PyObject *list, PyObject *iterable);
void items_slice(Frame *frame, Dependences *deps, PyObject *container, PyObject *const bounds[3]);

/* operators.c */
void operate(Frame *frame, Dependences *deps, PyObject *left, PyObject *right, PyObject *methods, uint32_t flags);
void test_truth(Frame *frame, Dependences *deps, PyObject *object);
void iterate(Frame *frame, Dependences *deps, PyObject *iterable, Cursor *cursor);
Node iterate_next(Frame *frame, Dependences *deps, PyObject *iterator, Cursor *cursor);
void unpack(Frame *frame, Dependences *deps, PyObject *iterable, const uint32_t *targets, uint32_t count,
            uint32_t star);
void match_keys(Frame *frame, Dependences *deps, PyObject *subject, PyObject *keys);
void match_class(Frame *frame, Dependences *deps, PyObject *subject, PyObject *type, PyObject *named,
                 uint32_t positional);

/* calls.c, library.c, callbacks.c, specials.c */
void call(Frame *frame, Dependences *deps, PyObject *callable, Arguments *arguments);
void call_star(Frame *frame, Dependences *deps, PyObject *callable, PyObject *positional, PyObject *keywords);
Frame *call_prepare(PyObject *function, const Arguments *arguments, Node call);
void call_model(Frame *frame, Dependences *deps, Model *model, PyObject *callable, Arguments *arguments);
Effect model_apply(Frame *frame, Dependences *deps, const Model *model, PyObject *callable, Arguments *arguments,
                   PyObject **plan);
bool call_partial(Frame *frame, Dependences *deps, PyObject *partial, const Arguments *arguments);
void call_default_factory(Frame *frame, Dependences *deps, PyObject *dict);
void thread_deliver(Node node);
Effect call_as_callback(Frame *frame, Dependences *deps, PyObject *function);
bool call_special(Frame *frame, Dependences *deps, Special special, PyObject *callable, Arguments *arguments);

HOT Program *
program_of_code(PyObject *code)
{
    PyObject *constants = ((PyCodeObject *)code)->co_consts;
    Py_ssize_t count = PyTuple_GET_SIZE(constants);
    PyObject *last = count ? PyTuple_GET_ITEM(constants, count - 1) : Py_None;
    return Py_IS_TYPE(last, &Program_Type) ? (Program *)last : NULL;
}

/* Of a traced function or bound method. */
HOT Program *
program_of(PyObject *callable)
{
    if (PyMethod_Check(callable)) {
        callable = PyMethod_GET_FUNCTION(callable);
    }
    return PyFunction_Check(callable) ? program_of_code(PyFunction_GET_CODE(callable)) : NULL;
}

/* `name` is an exact string, whose hash is 64 bits of SipHash and is kept in the object. */
HOT CachedAttribute *
class_cache_place(PyTypeObject *type, PyObject *name)
{
    return &cached_attributes[((size_t)((PyASCIIObject *)name)->hash + type->tp_version_tag * 31) % CACHED_ATTRIBUTES];
}

HOT CachedAttribute *
class_cached(PyTypeObject *type, PyObject *name)
{
    CachedAttribute *entry = class_cache_place(type, name);
    bool found = entry->version == type->tp_version_tag && entry->hash == ((PyASCIIObject *)name)->hash;
    return found && entry->version ? entry : NULL;
}

static inline PyObject *
globals_of(Frame *frame)
{
    return frame->globals ? frame->globals : (frame->globals = PyEval_GetGlobals());
}

HOT bool
is_scalar(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    return type == &PyLong_Type || type == &PyFloat_Type || type == &PyUnicode_Type || type == &PyBool_Type ||
           object == Py_None;
}

/* Of an object whose kind is from LIST to SET. */
static inline Py_ssize_t
container_size(PyObject *container)
{
    return PyDict_Check(container)     ? PyDict_GET_SIZE(container)
           : PyAnySet_Check(container) ? PySet_GET_SIZE(container)
                                       : Py_SIZE(container);
}

/* KIND_UNKNOWN if Python would have to be asked. */
HOT Kind
known_kind(PyObject *object)
{
    Shadow *type = shadow_find((PyObject *)Py_TYPE(object));
    return type ? (Kind)type->kind : KIND_UNKNOWN;
}

HOT Kind
kind_of(PyObject *object)
{
    Kind kind = known_kind(object);
    return kind ? kind : kind_of_type(Py_TYPE(object));
}

HOT void
reach(Frame *frame, Dependences *deps, PyObject *object, Effect effect)
{
    if (effect && !is_scalar(object)) {
        reach_object(frame, deps, object, effect);
    }
}

/* Whether it matters that the running step may raise. */
static inline bool
may_be_caught(const Frame *frame)
{
    return frame->protected || frame->flags & CATCHING;
}

/* Make the node of the running step, now that everything that it reads is known. */
HOT Node
step_commit(Frame *frame, const Dependences *deps)
{
    Node node = frame->bare = node_new(frame->site, frame->firm, deps->on, deps->count);
    if (frame->control != frame->firm) {
        node = node_new(frame->site, frame->control, &frame->bare, 1);
    }
    frame->registers[frame->result] = frame->last = node;
    if (frame->touch_count) {
        step_apply_touches(frame, node, CHANGE | KEEPS);
    }
    return node;
}

/* The step puts a value in a place. The place depends on the step alone, and what it holds on both. */
static inline Node
step_storing(Frame *frame, Node value)
{
    return value ? node_new(frame->site, 0, (Node[]){frame->last, value}, 2) : frame->last;
}
