#include "runtime/drain.h"
#include "graph/fold.h"
#include "semantics/classes.h"
#include "runtime/capture.h"
#include "runtime/state.h"

/* Other threads may run while Python spills. None of them drains meanwhile, but one may be left in mid-step. */
COLD void
drain(void)
{
    graph->is_due = false;
    if (graph->sink.keeps) {
        PyObject *has_room = ask(python->spill, NULL, 0);
        Py_XDECREF(has_room);
        if (python->asking || graph->failed) {
            graph->is_due = true;
            return;
        }
        if (has_room == Py_False) {
            fold_from_now_on(visit_roots);
            classes_forget();
        }
    }
    if (graph->sink.folds && fold_is_due()) {
        fold(visit_roots);
        classes_forget();
    }
}

static PyObject *
words_between(size_t start, size_t end)
{
    return PyBytes_FromStringAndSize((char *)(graph->tape.words + start),
                                     (Py_ssize_t)((end - start) * sizeof(uint32_t)));
}

static bool
append(PyObject *list, PyObject *item)
{
    bool ok = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return ok;
}

PyObject *
take_tape(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *chunks, *batches;
    Tape *tape = &graph->tape;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyList_Type, &chunks, &PyList_Type, &batches)) {
        return NULL;
    }
    if (graph->failed || !graph->sink.keeps) {
        Py_RETURN_NONE;
    }
    int collecting = PyGC_Disable();
    bool ok = !batch->size || append(batches, batch_take());
    size_t start = 0;
    for (size_t i = 0; ok && i < tape->ends.count; start = tape->ends.at[i++]) {
        ok = append(chunks, words_between(start, tape->ends.at[i]));
    }
    memmove(tape->words, tape->words + start, (tape->top -= start) * sizeof(uint32_t));
    tape->ends.count = 0;
    PyObject *rest = ok ? Py_BuildValue("NII", words_between(0, tape->top), tape->next, graph->sets.site_count) : NULL;
    if (collecting) {
        PyGC_Enable();
    }
    if (!rest) {
        PyErr_Clear();
        graph_fail();
    }
    return rest ? rest : Py_NewRef(Py_None);
}
