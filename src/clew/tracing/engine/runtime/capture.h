/* Note values beside the tape, for a why-chain to show. recording/notes.py reads them. */
#pragma once

#include "semantics/questions.h"

#define KNOWN_TEXTS 1024

/* The notes that have not been taken. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    Node previous;   /* of the last note */
    Node newest;     /* of the last value, in any batch */
    Node first;      /* of its first value */
    uint32_t kinds;  /* a bit for each kind of note that it has */
    PyObject *texts; /* a list of the strings and sketches that notes refer to */
    size_t text_size;
    struct {
        const void *address; /* of a string in that list, or of a type that never dies */
        uint32_t index;
    } known[KNOWN_TEXTS];
    Py_hash_t told[KNOWN_TEXTS]; /* secret texts that Python has been told of */
    int64_t credit;              /* for sketches */
} Batch;

extern Batch *const batch;

bool batch_open(void);
void batch_close(void);
/* Return its first node, its kinds, its notes and its texts, and begin another. */
PyObject *batch_take(void);

/* `runs` counts the objects that this operation has noted. */
void capture_value(Node node, PyObject *value, bool search, uint32_t *runs);
Node capture_result(Site site, Node call);
void capture_secret(Node node, PyObject *value, PyObject *name);
/* Return the node to hand to the caller of a function that has raised. */
Node capture_raised(Node failure);
void capture_written(Node node, PyObject *text, bool is_bytes);

/* Add four words for each note of some kinds: its node, its kind, and its payload's low and high halves. */
bool notes_read(const uint8_t *bytes, size_t size, uint32_t kinds, Words *answer);
