#include "shim/gaps.h"

#include <stdio.h>

#include "shim/log.h"
#include "shim/record.h"

static struct buffer *begin_gap_record(enum record_kind kind, const struct gap *gap)
{
    struct buffer *out = record_begin(kind, now());
    put_int(out, "device", gap->device);
    put_int(out, "calls", gap->calls);
    if (gap->first) {
        put_int(out, "first_call", (int64_t)gap->first->call);
        put_int(out, "last_call", (int64_t)gap->last->call);
    }
    if (gap->after_window)
        put_flag(out, "late", true);
    return out;
}

static void describe_place(const struct gap *gap, char *text, size_t size)
{
    if (gap->after_window)
        snprintf(text, size, "after the start-up window");
    else if (!gap->first)
        snprintf(text, size, "outside the intercepted calls");
    else if (gap->calls == 1)
        snprintf(text, size, "during %s", gap->last->name);
    else
        snprintf(text, size, "during one of %u calls, %s to %s", gap->calls, gap->first->name,
                 gap->last->name);
    if (!gap->after_window && gap->last && gap->last->kernel)
        snprintf(text + strlen(text), size - strlen(text), " of %s", gap->last->kernel);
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
    static uint64_t serial;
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
