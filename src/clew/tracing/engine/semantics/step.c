#include "semantics/step.h"
#include "shadow/deaths.h"

void
step_touch(Step *step, Shadow *shadow, Effect effect)
{
    if (step && graph_reserve(&step->touches, &step->touch_capacity, step->touch_count + 1, sizeof(Touch))) {
        step->touches[step->touch_count++] = (Touch){shadow_held(shadow), effect};
        step->unfinished = true;
    }
}

/* Changes are made as the step begins: it may raise halfway, or block while another thread reads what it wrote. */
void
step_apply_touches(Step *step, Node node, Effect which)
{
    for (Touch *touch = step->touches; touch < step->touches + step->touch_count; touch++) {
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
    step->clock = graph_clock();
}

/* If traced code computes the step's result, the library keeps it under this key. */
void
step_remember(Step *step, Shadow *shadow, Key key)
{
    shadow_held(shadow);
    shadow_release(step->memo);
    step->memo = shadow;
    step->memo_key = key;
    step->unfinished = true;
}

OUT_OF_LINE Node
step_guarded(const Step *step)
{
    return node_of(step->site, step->control, step->bare, 0, 0, 0);
}

Node
step_commit(Step *step, const Dependences *deps)
{
    Node node = step_become(step, node_depending(step->site, step->firm, deps));
    if (step->touch_count) {
        step_apply_touches(step, node, CHANGE | KEEPS);
    }
    return node;
}

OUT_OF_LINE void
step_finish_in_full(Step *step)
{
    DEPENDENCES(later);
    depend(&later, step->incoming);
    if (step->touch_count && (step->clock != graph_clock() || graph->folded)) {
        for (Touch *touch = step->touches; touch < step->touches + step->touch_count; touch++) {
            if (touch->effect & AGAIN) {
                depend(&later, shadow_contents(touch->shadow));
            }
        }
    }
    if (later.count) {
        bool plain = step->bare == step->last;
        Node added = dependences_join(&later);
        *step->result = step->last = node_of(step->site, 0, step->last, added, 0, 0);
        step->bare = plain ? step->last : node_join(step->bare, added);
    }
    if (step->incoming) {
        step_apply_touches(step, step->last, CHANGE | ITEMS);
        if (step->memo) {
            key_write(step->memo, step->memo_key, step->last);
        }
    }
    if (step->rewatches) {
        deaths_watch();
    }
    if (step->checks) {
        reading->checked = node_join(reading->checked, step->last);
    }
    if (step->flags & CATCHING) {
        step->control = step->last;
    }
    step_release(step);
}

void
step_release(Step *step)
{
    while (step->touch_count) {
        shadow_release(step->touches[--step->touch_count].shadow);
    }
    if (step->memo) {
        shadow_release(step->memo);
        step->memo = NULL;
    }
    binding_release(&step->binding);
    step->incoming = 0;
    step->unfinished = step->checks = step->rewatches = false;
}

void
step_visit(Step *step, NodeVisitor visit)
{
    Node *nodes[] = {&step->control, &step->firm, &step->last, &step->bare, &step->incoming};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        visit(nodes[i]);
    }
    binding_visit(&step->binding, visit);
}

void
binding_release(Binding *binding)
{
    if (binding->callee) {
        shadow_release(binding->rest);
        shadow_release(binding->options);
        binding->rest = binding->options = NULL;
        binding->callee = NULL;
    }
}

void
binding_visit(Binding *binding, NodeVisitor visit)
{
    if (binding->callee) {
        visit(&binding->entry);
        for (uint32_t i = 0; i < binding->callee->parameters; i++) {
            visit(&binding->parameters[i]);
        }
    }
}
