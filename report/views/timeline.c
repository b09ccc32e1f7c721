#include "report/views/timeline.h"

#include "report/startup_timeline.h"
#include "report/timeline.h"
#include "report/words/stacks.h"

enum { MOST_SPANS = 5000 };

// Thousands of launches share a stack, so a span holds only its place in this table.
struct stack_table {
    json_t *stacks;
    struct map places;
};

static json_t *frames_json(const struct stack *stack)
{
    frame_list frames = shown_frames(stack);
    return JSON_ARRAY(frame, frames, json_text(frame_text(frame)));
}

static json_t *place_json(struct stack_table *table, const struct stack *stack)
{
    size_t **place = (size_t **)map_number(&table->places, (intptr_t)stack);
    if (!*place) {
        *place = NEW(size_t);
        **place = json_array_size(table->stacks);
        json_array_append_new(table->stacks, frames_json(stack));
    }
    return json_count((int64_t) * *place);
}

static json_t *span_json(struct stack_table *table, const struct span *span)
{
    return JSON_OBJECT({"lane", json_text(span->lane)}, {"category", json_text(span->category)},
                       {"name", json_text(span->name)},
                       {"detail", span->detail ? json_text(span->detail) : NULL},
                       {"start", json_count(span->start)}, {"ns", json_count(span->ns)},
                       {"depth", json_count(span->depth)},
                       {"stack", span->stack ? place_json(table, span->stack) : NULL});
}

static int by_start(const void *a, const void *b)
{
    const struct span *first = a, *second = b;
    return COMPARE(first->start, second->start);
}

// The earliest spans of all lanes, still in drawing order.
static span_list earliest_spans(span_list spans)
{
    span_list sorted = {0}, kept = {0};
    each(span, spans)
        APPEND(sorted, span);
    if (sorted.count <= MOST_SPANS)
        return spans;
    SORT(sorted, by_start);
    each(span, spans)
        if (span->start < sorted.items[MOST_SPANS]->start)
            APPEND(kept, span);
    return kept;
}

void add_timeline(json_t *document, const struct process *process)
{
    struct stack_table table = {json_array()};
    span_list all = make_timeline(process), spans = earliest_spans(all);
    paragraph(document);
    if (spans.count) {
        heading(document, "Timeline");
        add_block(document, "timeline",
                  JSON_OBJECT({"spans", JSON_ARRAY(span, spans, span_json(&table, span))},
                              {"stacks", json_incref(table.stacks)}));
    }
    if (spans.count < all.count || process->folded.count)
        styled(document, DIM, "The later spans are left out; the Perfetto export has them all.");
    json_decref(table.stacks);
}

static void add_picture(json_t *document, const char *title, span_list spans, bool is_flame_graph)
{
    paragraph(document);
    heading(document, "%s", title);
    add_block(
        document, "timeline",
        JSON_OBJECT({"spans", JSON_ARRAY(span, spans, span_json(&(struct stack_table){0}, span))},
                    {"stacks", json_array()}, {"flame", json_boolean(is_flame_graph)}));
}

void add_startup_pictures(json_t *document, const struct account *account)
{
    enum { FINEST_SHARE = 500, MOST_LANES = 16 };
    add_picture(document, "Time to ready, by stack",
                make_flame_graph(account, account->ready.time / FINEST_SHARE), true);
    add_picture(document, "All processes",
                make_tree_timeline(account, account->tree->end / FINEST_SHARE, MOST_LANES), false);
}
