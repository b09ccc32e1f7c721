#include "shim/count/gaps.h"

#include <stdio.h>

#include "shim/base/log.h"
#include "shim/output/trace.h"

static _Atomic uint64_t serial;

static void add_suspects(struct gap_record *record, const struct gap *gap)
{
    record->calls = gap->calls;
    record->first_call = present(gap->calls ? (int64_t)gap->first.call : UNKNOWN);
    record->last_call = present(gap->calls ? (int64_t)gap->last.call : UNKNOWN);
    record->late = gap->after_window;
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

enum { MOST_NAMED = 1000 };

static bool confirms_rules(const struct gap *gap)
{
    return gap->internal == gap->expected.launches && gap->internal == gap->expected.listed &&
           gap->internal <= (gap->after_window ? UINT64_MAX : MOST_NAMED);
}

#define GEOMETRY_PATTERN "%s<<<(%u,%u,%u),(%u,%u,%u)>>>"
#define WITH_GEOMETRY(name, launch)                                                              \
    name, (launch).grid.x, (launch).grid.y, (launch).grid.z, (launch).block.x, (launch).block.y, \
        (launch).block.z

static void log_expected(const struct gap *gap, const struct expected_launch *entry,
                         const char *place)
{
    const char *cause = entry->call ?: "the zero-fill of ";
    if (entry->launch.grid.known)
        log_line("internal launch %lu on GPU %d %s: " GEOMETRY_PATTERN " for %s%s (inferred)",
                 ++serial, gap->device, place, WITH_GEOMETRY(entry->launch.name, entry->launch),
                 cause, entry->variable);
    else
        log_line("%lu internal launches on GPU %d %s: %s for %s (inferred)", entry->count,
                 gap->device, place, entry->launch.name, entry->call ?: "zero-fills");
}

static void log_gap(const struct gap *gap)
{
    char place[240];
    describe_place(gap, place, sizeof place);
    if (gap->unattributed)
        log_line("%lu unattributed grid ids on GPU %d %s", gap->unattributed, gap->device, place);
    if (confirms_rules(gap))
        for (const struct expected_launch *entry = gap->expected.first; entry; entry = entry->next)
            log_expected(gap, entry, place);
    else if (gap->internal && (gap->after_window || gap->internal > MOST_NAMED))
        log_line("%lu internal launches on GPU %d %s", gap->internal, gap->device, place);
    else
        for (uint64_t i = 0; i < gap->internal; i++)
            log_line("internal launch %lu on GPU %d %s", ++serial, gap->device, place);
}

// The counter's lock guards the buffer.
static struct texts list_names(const struct gap *gap)
{
    static struct buffer names;
    names.length = 0;
    if (gap->after_window || !confirms_rules(gap))
        return texts_in(&names);
    for (const struct expected_launch *entry = gap->expected.first; entry; entry = entry->next) {
        char text[128];
        snprintf(text, sizeof text, GEOMETRY_PATTERN,
                 WITH_GEOMETRY(entry->launch.name, entry->launch));
        buffer_append_text(&names, text);
    }
    return texts_in(&names);
}

void record_gap(const struct gap *gap)
{
    if (!gap->internal && !gap->unattributed && !gap->expected.launches)
        return;
    struct gap_record record = {
        .device = present(gap->device),
        .internal = (int64_t)gap->internal,
        .unattributed = (int64_t)gap->unattributed,
        .without_rule = (int64_t)gap->without_rule,
        .inferred = list_names(gap),
        .taken_by = gap->unattributed ? gap->opaque_call : NULL,
        .grid_id = present((int64_t)gap->first_id ?: UNKNOWN),
    };
    add_suspects(&record, gap);
    write_record(RECORD_gap, now(), BATCHED, &record);
    if (log_is_on())
        log_gap(gap);
    release_expected(gap->expected);
}

void record_named_launch(struct gap_record launch, struct call *call)
{
    struct gap gap = {.device = (int)value_of(launch.device)};
    if (call) {
        gap.calls = 1;
        gap.first = (struct suspect){call->id, call->entry->name};
        gap.last = gap.first;
        call->named_launch = true;
    }
    add_suspects(&launch, &gap);
    write_record(RECORD_gap, now(), AT_ONCE, &launch);
    char place[240];
    describe_place(&gap, place, sizeof place);
    log_line("internal launch %lu on GPU %d %s: " GEOMETRY_PATTERN, ++serial, gap.device, place,
             WITH_GEOMETRY(launch.name ?: "unnamed", launch));
}
