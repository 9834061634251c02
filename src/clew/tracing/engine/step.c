/* A step is an instruction that may run other code. It begins at its probe and finishes at the next one. */
#include "engine.h"

void
step_touch(Frame *frame, Shadow *shadow, Effect effect)
{
    if (frame && reserve(&frame->touches, &frame->touch_capacity, frame->touch_count + 1, sizeof(Touch))) {
        shadow->references++;
        frame->touches[frame->touch_count++] = (Touch){shadow, effect};
        frame->unfinished = true;
    }
}

/* Changes are made as the step begins: it may raise halfway, or block while another thread reads what it wrote. */
void
step_apply_touches(Frame *frame, Node node, Effect which)
{
    for (Touch *touch = frame->touches; touch < frame->touches + frame->touch_count; touch++) {
        if (touch->effect & which & CHANGE) {
            shadow_change(touch->shadow, node);
        }
        if (touch->effect & which & ITEMS) {
            shadow_extend(touch->shadow, node);
        }
        if (touch->effect & which & KEEPS) {
            shadow_reshape(touch->shadow, node);
        }
    }
    frame->clock = graph.top;
}

/* If traced code computes the step's result, the library keeps it under this key. */
void
step_remember(Frame *frame, Shadow *shadow, Key key)
{
    shadow->references++;
    shadow_release(frame->memo);
    frame->memo = shadow;
    frame->memo_key = key;
    frame->unfinished = true;
}

void
step_finish(Frame *frame)
{
    DEPENDENCES(later);
    depend(&later, frame->incoming);
    if (frame->touch_count && (frame->clock != graph.top || graph.folded)) {
        for (Touch *touch = frame->touches; touch < frame->touches + frame->touch_count; touch++) {
            if (touch->effect & AGAIN) {
                depend(&later, shadow_contents(touch->shadow));
            }
        }
    }
    if (later.count) {
        bool plain = frame->bare == frame->last;
        Node added = dependences_join(&later);
        frame->registers[frame->result] = frame->last = node_new(frame->site, 0, (Node[]){frame->last, added}, 2);
        frame->bare = plain ? frame->last : node_join(frame->bare, added);
    }
    if (frame->incoming) {
        step_apply_touches(frame, frame->last, CHANGE | ITEMS);
        if (frame->memo) {
            key_write(frame->memo, frame->memo_key, frame->last);
        }
    }
    if (frame->rewatches) {
        deaths_watch();
    }
    if (frame->checks) {
        engine.checked = node_join(engine.checked, frame->last);
    }
    if (frame->flags & CATCHING) {
        frame->control = frame->last;
    }
    step_release(frame);
}

void
step_release(Frame *frame)
{
    while (frame->touch_count) {
        shadow_release(frame->touches[--frame->touch_count].shadow);
    }
    if (frame->memo) {
        shadow_release(frame->memo);
        frame->memo = NULL;
    }
    Py_CLEAR(frame->prepared);
    frame->incoming = 0;
    frame->unfinished = frame->checks = frame->rewatches = false;
}
