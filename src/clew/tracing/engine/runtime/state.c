/* The engine's whole state. Each layer declares its own part, and sees no other. */
#include "runtime/state.h"
#include "shadow/deaths.h"
#include "semantics/classes.h"
#include "runtime/capture.h"
#include "runtime/hooks.h"
#include "runtime/mark.h"
#include "runtime/observers.h"

static struct {
    Graph graph;
    Shadows shadows;
    Deaths deaths;
    Python python;
    Names names;
    Classes classes;
    Reading reading;
    Frames frames;
    Observers observers;
    Batch batch;
    Marks marks;
    Hooks hooks;
} engine;

Graph *const graph = &engine.graph;
Shadows *const shadows = &engine.shadows;
Deaths *const deaths = &engine.deaths;
Python *const python = &engine.python;
Names *const names = &engine.names;
Classes *const classes = &engine.classes;
Reading *const reading = &engine.reading;
Frames *const frames = &engine.frames;
Observers *const observers = &engine.observers;
Batch *const batch = &engine.batch;
Marks *const marks = &engine.marks;
Hooks *const hooks = &engine.hooks;

void
visit_roots(NodeVisitor visit)
{
    shadows_visit(visit);
    visit(&reading->checked);
    frames_visit(visit);
    observers_visit(visit);
    marks_visit(visit);
}
