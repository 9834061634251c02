/* A note is a byte for its kind and the length of its payload, a byte for how far its node is from that of the last
 * note, and the payload. A node that is too far, or earlier, follows the second byte in full. All is little-endian.
 *
 * Numbers and strings are always noted. To sketch an object takes Python, which is too slow for every lap of a long
 * loop, so sketches are rationed, and past its ration an object is noted by its type and its length.
 */
#include "runtime/capture.h"
#include "semantics/reach.h"

typedef enum {
    NOTE_NONE,
    NOTE_BOOL,
    NOTE_NATURAL,
    NOTE_NEGATIVE,
    NOTE_FLOAT,
    NOTE_LIST, /* these four have a length */
    NOTE_TUPLE,
    NOTE_DICT,
    NOTE_SET,
    NOTE_CODE,   /* 0 for a function, a class or a module, and 1 for an exception that leaves a function */
    NOTE_OBJECT, /* the rest have the index of a text */
    NOTE_TEXT,
    NOTE_CONTENTS,
    NOTE_SECRET,
    NOTE_WRITTEN,
    NOTE_WRITTEN_BYTES,
} Note;

#define FAR UINT8_MAX
#define LONGEST_NOTE 14
#define LONGEST_TEXT 200
#define MOST_TEXT (4u << 20)

#define ALWAYS_SKETCHED 2
#define OFTEN_SKETCHED 256
#define OBJECTS_PER_SKETCH 4096
#define FIRST_SKETCHES 20000

bool
batch_open(void)
{
    batch_close();
    batch->credit = (int64_t)FIRST_SKETCHES * OBJECTS_PER_SKETCH;
    return (batch->texts = PyList_New(0));
}

void
batch_close(void)
{
    free(batch->bytes);
    Py_XDECREF(batch->texts);
    memset(batch, 0, sizeof *batch);
}

PyObject *
batch_take(void)
{
    PyObject *texts = PyList_New(0), *taken = NULL;
    const char *bytes = batch->size ? (char *)batch->bytes : "";
    if (texts &&
        (taken = Py_BuildValue("IIy#O", batch->first, batch->kinds, bytes, (Py_ssize_t)batch->size, batch->texts))) {
        Py_SETREF(batch->texts, Py_NewRef(texts));
        batch->size = batch->text_size = batch->previous = batch->kinds = 0;
        batch->first = batch->newest + 1;
        memset(batch->known, 0, sizeof batch->known);
    }
    Py_XDECREF(texts);
    return taken;
}

HOT void
put(uint8_t *bytes, uint64_t number)
{
    uint8_t little[] = {(uint8_t)number,         (uint8_t)(number >> 8),  (uint8_t)(number >> 16),
                        (uint8_t)(number >> 24), (uint8_t)(number >> 32), (uint8_t)(number >> 40),
                        (uint8_t)(number >> 48), (uint8_t)(number >> 56)};
    memcpy(bytes, little, sizeof little);
}

HOT void
note(Node node, Note kind, uint64_t payload)
{
    size_t needed = batch->size + LONGEST_NOTE;
    if (needed > batch->capacity && !graph_reserve(&batch->bytes, &batch->capacity, needed, 1)) {
        return;
    }
    uint8_t *start = batch->bytes + batch->size, *at = start + 2;
    uint32_t distance = node - batch->previous, length = (uint32_t)highest_bit(payload | 1) / 8 + 1;
    batch->previous = node;
    batch->kinds |= 1u << kind;
    if (distance >= FAR) {
        put(at, node);
        at += sizeof node;
    }
    put(at, payload);
    start[0] = (uint8_t)(length << 4 | kind);
    start[1] = (uint8_t)LESSER(distance, FAR);
    batch->size += (size_t)(at - start) + length;
}

static uint64_t
get(const uint8_t *bytes, size_t length)
{
    uint64_t number = 0;
    while (length--) {
        number = number << 8 | bytes[length];
    }
    return number;
}

bool
notes_read(const uint8_t *bytes, size_t size, uint32_t kinds, Words *answer)
{
    Node node = 0;
    for (size_t at = 0; at < size;) {
        size_t length = bytes[at] >> 4, head = at + 1 < size && bytes[at + 1] == FAR ? 2 + sizeof node : 2;
        if (length > sizeof(uint64_t) || head + length > size - at) {
            return false;
        }
        node = head > 2 ? (Node)get(bytes + at + 2, sizeof node) : node + bytes[at + 1];
        if (kinds >> bytes[at] % 16 & 1) {
            uint64_t payload = get(bytes + at + head, length);
            words_add(answer, node);
            words_add(answer, bytes[at] % 16);
            words_add(answer, (uint32_t)payload);
            words_add(answer, (uint32_t)(payload >> 32));
        }
        at += head + length;
    }
    return true;
}

/* Return the index of a text, whose reference it takes. */
static uint32_t
add_text(PyObject *text)
{
    if (!text || PyList_Append(batch->texts, text) < 0) {
        PyErr_Clear();
        graph_fail();
    }
    batch->text_size += text && PyUnicode_Check(text) ? (size_t)PyUnicode_GET_LENGTH(text) : LONGEST_TEXT;
    graph->is_due |= batch->text_size > MOST_TEXT;
    Py_XDECREF(text);
    return (uint32_t)PyList_GET_SIZE(batch->texts) - 1;
}

/* Of a short string, or of the name of a static type. */
HOT uint32_t
index_of(PyObject *object)
{
    size_t place = (uintptr_t)object / 16 % KNOWN_TEXTS;
    if (batch->known[place].address != object) {
        batch->known[place].address = object;
        batch->known[place].index =
            add_text(PyType_Check(object) ? PyType_GetName((PyTypeObject *)object) : Py_NewRef(object));
    }
    return batch->known[place].index;
}

/* Money and days are what long loops add up, and their types can sketch them without Python. */
static bool
note_natively(Node node, PyObject *value)
{
    PyTypeObject *type = Py_TYPE(value);
    reprfunc spell = !strcmp(type->tp_name, "decimal.Decimal")      ? type->tp_repr
                     : !strcmp(type->tp_name, "datetime.date")      ? type->tp_str
                     : !strcmp(type->tp_name, "datetime.timedelta") ? type->tp_str
                                                                    : NULL;
    if (spell) {
        int collecting = PyGC_Disable();
        note(node, NOTE_TEXT, add_text(Py_BuildValue("[ON]", Py_True, spell(value))));
        if (collecting) {
            PyGC_Enable();
        }
    }
    return spell;
}

static void
note_briefly(Node node, PyObject *value)
{
    PyTypeObject *type = Py_TYPE(value);
    Note kind = type == &PyList_Type    ? NOTE_LIST
                : type == &PyTuple_Type ? NOTE_TUPLE
                : type == &PyDict_Type  ? NOTE_DICT
                : type == &PySet_Type   ? NOTE_SET
                                        : NOTE_OBJECT;
    if (kind != NOTE_OBJECT) {
        note(node, kind, (uint64_t)container_size(value));
        return;
    }
    if (PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) && type->tp_name[0] == 'd' && note_natively(node, value)) {
        return;
    }
    PyObject *name = PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) ? ((PyHeapTypeObject *)type)->ht_name : NULL;
    note(node, kind,
         index_of(name && PyUnicode_CheckExact(name) ? name
                  : name                             ? (PyObject *)&PyBaseObject_Type
                                                     : (PyObject *)type));
}

/* Beside its sketch goes the node that wrote what it holds, by which a secret in there is found. */
static OUT_OF_LINE void
note_in_full(Node node, PyObject *value)
{
    DEPENDENCES(deps);
    reach(NULL, &deps, value, ALL | BOUNDED);
    Node contents = dependences_join(&deps);
    PyObject *sketch = ask(python->sketch, &value, 1);
    if (sketch && python->running && node > batch->newest) { /* another thread may have been at work */
        uint32_t index = add_text(Py_NewRef(sketch));
        note(batch->newest = node, NOTE_TEXT, index);
        note(node, NOTE_CONTENTS, (uint64_t)contents << 32 | index);
    }
    Py_XDECREF(sketch);
}

/* A library may have read a secret out of a file, and the program may never use its key by name. */
static void
search_for_secrets(PyObject *value)
{
    if ((PyDict_Check(value) || PyList_CheckExact(value)) && !shadow_find(value)) {
        shadow_of(value);
        Py_XDECREF(ask(python->secrets_in, &value, 1));
    }
}

static bool
is_rationed(uint32_t *runs)
{
    uint32_t run = *runs += *runs < UINT32_MAX;
    batch->credit++;
    /* Half of the first credit is kept for operations that have yet to run often. */
    int64_t needed = OBJECTS_PER_SKETCH * (run > OFTEN_SKETCHED ? FIRST_SKETCHES / 2 : 1);
    if (run > ALWAYS_SKETCHED && batch->credit < needed) {
        return true;
    }
    batch->credit -= LESSER(batch->credit, OBJECTS_PER_SKETCH);
    return false;
}

static OUT_OF_LINE void
capture_object(Node node, PyObject *value, bool search, uint32_t *runs)
{
    if (PyFunction_Check(value) || PyMethod_Check(value) || PyCFunction_Check(value) || PyType_Check(value) ||
        PyModule_Check(value)) {
        note(batch->newest = node, NOTE_CODE, 0);
        if (PyType_Check(value) && shadow_contents(shadow_find(value))) { /* a class may hold settings */
            note(node, NOTE_CONTENTS, (uint64_t)shadow_contents(shadow_find(value)) << 32 | index_of(Py_None));
        }
        return;
    }
    if (is_rationed(runs)) {
        note_briefly(batch->newest = node, value);
    }
    else {
        note_in_full(node, value);
    }
    if (search && python->running) {
        search_for_secrets(value);
    }
}

void
capture_value(Node node, PyObject *value, bool search, uint32_t *runs)
{
    if (!graph->sink.keeps || node <= batch->newest) {
        return;
    }
    PyTypeObject *type = Py_TYPE(value);
    int overflow = type != &PyLong_Type;
    long long number = overflow ? 0 : PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow) {
        note(node, number < 0 ? NOTE_NEGATIVE : NOTE_NATURAL, (uint64_t)(number < 0 ? ~number : number));
    }
    else if (type == &PyFloat_Type) {
        uint64_t bits;
        double real = PyFloat_AS_DOUBLE(value);
        memcpy(&bits, &real, sizeof bits);
        note(node, NOTE_FLOAT, bits);
    }
    else if (type == &PyUnicode_Type) { /* one character over the limit says that there were more */
        bool is_long = PyUnicode_GET_LENGTH(value) > LONGEST_TEXT;
        note(node, NOTE_TEXT, is_long ? add_text(PyUnicode_Substring(value, 0, LONGEST_TEXT + 1)) : index_of(value));
    }
    else if (type == &PyBool_Type || value == Py_None) {
        note(node, value == Py_None ? NOTE_NONE : NOTE_BOOL, value == Py_True);
    }
    else {
        capture_object(node, value, search, runs);
        return;
    }
    batch->newest = node;
}

/* What is made from a number, a module or a class is no secret for that. */
void
capture_secret(Node node, PyObject *value, PyObject *name)
{
    bool is_text = PyUnicode_CheckExact(value);
    if (!graph->sink.keeps || (is_scalar(value) && !is_text) || PyModule_Check(value) || PyType_Check(value)) {
        return;
    }
    note(node, NOTE_SECRET, index_of(name));
    Py_hash_t hash = is_text ? PyObject_Hash(value) : 0, *told = &batch->told[(size_t)hash % KNOWN_TEXTS];
    if (is_text && *told != hash) {
        *told = hash;
        Py_XDECREF(ask(python->secret_named, (PyObject *[]){name, value}, 2));
    }
}

/* Notes go in the order of their nodes, and an `__init__` may have made some since its call's. */
Node
capture_result(Site site, Node call)
{
    return graph->sink.keeps && call && call <= batch->newest ? node_new(site, 0, &call, 1) : call;
}

Node
capture_raised(Node failure)
{
    if (graph->sink.keeps && failure) {
        note(batch->newest = failure = node_new(JOIN_SITE, 0, &failure, 1), NOTE_CODE, true);
    }
    return failure;
}

void
capture_written(Node node, PyObject *text, bool is_bytes)
{
    if (graph->sink.keeps && !graph->failed && node) {
        note(node, is_bytes ? NOTE_WRITTEN_BYTES : NOTE_WRITTEN, add_text(Py_NewRef(text)));
    }
}
