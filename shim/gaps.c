#include "shim/gaps.h"

#include <stdio.h>

#include "shim/log.h"
#include "shim/record.h"

static _Atomic uint64_t serial;

static struct buffer *begin_gap_record(enum record_kind kind, const struct gap *gap)
{
    struct buffer *out = record_begin(kind, now());
    put_int(out, "device", gap->device);
    put_int(out, "calls", gap->calls);
    if (gap->calls) {
        put_int(out, "first_call", (int64_t)gap->first.call);
        put_int(out, "last_call", (int64_t)gap->last.call);
    }
    if (gap->after_window)
        put_flag(out, "late", true);
    return out;
}

static void describe_place(const struct gap *gap, char *text, size_t size)
{
    if (gap->after_window)
        snprintf(text, size, "after the start-up window");
    else if (!gap->calls)
        snprintf(text, size, "outside the intercepted calls");
    else if (gap->calls == 1)
        snprintf(text, size, "during %s", gap->last.name);
    else
        snprintf(text, size, "during one of %u calls, %s to %s", gap->calls, gap->first.name,
                 gap->last.name);
    if (!gap->after_window && gap->last.kernel)
        snprintf(text + strlen(text), size - strlen(text), " of %s", gap->last.kernel);
}

static void record_ids(const struct gap *gap, uint64_t count, bool internal)
{
    struct buffer *out = begin_gap_record(RECORD_ids, gap);
    put_int(out, "count", (int64_t)count);
    put_flag(out, "internal", internal);
    if (!internal)
        put_text(out, "because", gap->opaque_call ?: "dynamic parallelism");
    record_end(BATCHED);
}

void record_gap(const struct gap *gap)
{
    enum { MAX_LISTED = 100000 }; // more means a counter gone wrong, which must not fill the disk
    char place[240] = "";
    if ((gap->internal || gap->unattributed) && log_is_on())
        describe_place(gap, place, sizeof place);
    if (gap->unattributed) {
        record_ids(gap, gap->unattributed, false);
        log_line("%lu unattributed grid ids on GPU %d %s", gap->unattributed, gap->device, place);
    }
    if (gap->internal && (gap->after_window || gap->internal > MAX_LISTED)) {
        record_ids(gap, gap->internal, true);
        log_line("%lu internal launches on GPU %d %s", gap->internal, gap->device, place);
        return;
    }
    for (uint64_t i = 0; i < gap->internal; i++) {
        struct buffer *out = begin_gap_record(RECORD_internal, gap);
        if (gap->first_id)
            put_int(out, "grid_id", (int64_t)(gap->first_id + i));
        record_end(BATCHED);
        log_line("internal launch %lu on GPU %d %s", ++serial, gap->device, place);
    }
}

void record_named_launch(const struct message *launch, struct call *call)
{
    struct gap gap = {.device = (int)launch->device, .calls = call != NULL};
    if (call)
        gap.first = gap.last = (struct suspect){call->id, call->entry->name};
    char place[240];
    struct buffer *out = begin_gap_record(RECORD_internal, &gap);
    put_int(out, "grid_id", (int64_t)launch->grid_id);
    put_text(out, "name", *launch->text ? launch->text : NULL);
    put_triple(out, "grid", launch->grid);
    put_triple(out, "block", launch->block);
    put_int(out, "tid", launch->tid);
    record_end(AT_ONCE);
    if (call)
        call->named_launch = true;
    describe_place(&gap, place, sizeof place);
    const unsigned *grid = launch->grid, *block = launch->block;
    log_line("internal launch %lu on GPU %d %s: %s<<<(%u,%u,%u),(%u,%u,%u)>>>", ++serial,
             gap.device, place, *launch->text ? launch->text : "unnamed", grid[0], grid[1], grid[2],
             block[0], block[1], block[2]);
}
