#include "analysis/load/format_1.h"

#include "util/pool.h"

static void emit(struct migration *migration, const struct record *record)
{
    migration->stopped = migration->stopped || !migration->sink.take(record, migration->sink.data);
}

#define EMIT(name, ...) \
    emit(migration, &(struct record){RECORD_##name, migration->time, .name = {__VA_ARGS__}})

// Format 1 gave its reasons in words.
static struct reason reason_in(const struct token *line, const char *key)
{
    const char *words = token_text(member_of(line, key));
    return words ? BECAUSE(OTHER, words) : BECAUSE(NONE);
}

static int64_t count_at(const struct token *row, size_t column)
{
    return column + 1 < row->size && row[column + 1].integer > 0 ? token_number(&row[column + 1], 0)
                                                                 : 0;
}

static void end_coverage(struct migration *migration, unsigned kinds, struct reason why)
{
    for (enum evidence kind = 0; kind < evidence_count; kind++)
        if (kinds >> kind & 1)
            EMIT(coverage_end, .evidence = kind, .why = why);
}

// A stack was a list in its record, innermost first. Returns the innermost frame's id.
static int64_t migrate_stack(struct migration *migration, const struct token *line)
{
    const struct token *stack = member_of(line, "stack"), *frames[4096];
    size_t count = 0;
    each_token(frame, stack)
        if (count < COUNT_OF(frames))
            frames[count++] = frame;
    int64_t caller = 0;
    while (count--) {
        const struct token *frame = frames[count];
        EMIT(frame, .id = ++migration->last_frame, .caller = caller,
             .address = token_address(frame), .file = token_text(member_of(frame, "file")),
             .line = present(token_number(member_of(frame, "line"), UNKNOWN)),
             .function = token_text(member_of(frame, "function")));
        caller = migration->last_frame;
    }
    return caller;
}

static struct texts migrate_variables(const struct token *line)
{
    static struct buffer entries;
    entries.length = 0;
    each_token(variable, member_of(line, "variables")) {
        buffer_append(&entries, variable->key ?: "", variable->key_length);
        buffer_append(&entries, "=", 1);
        buffer_append_text(&entries, variable->text ?: "");
    }
    return texts_in(&entries);
}

static void migrate_source(struct migration *migration, const struct token *line,
                           struct source_record *source)
{
    source->why = BECAUSE(OTHER, token_text(member_of(line, "detail")));
    if (source->name == SOURCE_OBSERVER && source->working) {
        source->why = same_text(source->why.detail, "all") ? BECAUSE(WHOLE_WINDOW)
                                                           : BECAUSE(UNTIL_FIRST_KERNEL);
        end_coverage(migration, EVIDENCE_OF_CUPTI & ~EVIDENCE(MODULES), BECAUSE(OBSERVER_INSTEAD));
    } else if (source->name == SOURCE_CUPTI && !source->working) {
        end_coverage(migration, EVIDENCE_OF_CUPTI, source->why);
    } else if (source->name == SOURCE_INTERPOSITION) {
        end_coverage(migration, EVIDENCE(LAUNCHES) | EVIDENCE(INTERNAL_LAUNCHES), source->why);
    } else if (same_text(token_text(member_of(line, "name")), "cupti records")) {
        end_coverage(migration, EVIDENCE(JIT) | EVIDENCE(GPU_TIMES), source->why);
    }
}

static int64_t migrate_zero_fills(struct migration *migration, const struct token *line)
{
    migration->last_module++;
    each_token(variable, member_of(line, "zero_filled"))
        EMIT(zero_fill, .module = migration->last_module,
             .name = token_text(member_of(variable, "name")),
             .bytes = token_number(member_of(variable, "bytes"), 0));
    return migration->last_module;
}

static void migrate_fields(struct migration *migration, const struct token *line,
                           struct record *record)
{
    switch (record->kind) {
    case RECORD_process:
        record->process.environment = migrate_variables(line);
        break;
    case RECORD_driver:
        record->driver.environment = migrate_variables(line);
        break;
    case RECORD_dlopen:
        record->dlopen.stack = migrate_stack(migration, line);
        break;
    case RECORD_setenv:
        record->setenv.stack = migrate_stack(migration, line);
        break;
    case RECORD_fork:
        record->fork.stack = migrate_stack(migration, line);
        break;
    case RECORD_enter:
        record->enter.stack = migrate_stack(migration, line);
        break;
    case RECORD_call:
        record->call.stack = migrate_stack(migration, line);
        break;
    case RECORD_spawn:
        record->spawn.missed = reason_in(line, "untraced");
        break;
    case RECORD_open_failed:
        record->open_failed.error = token_number(member_of(line, "errno"), 0);
        break;
    case RECORD_source:
        migrate_source(migration, line, &record->source);
        break;
    case RECORD_module:
        record->module.id = migrate_zero_fills(migration, line);
        break;
    case RECORD_gpu_time:
        record->gpu_time.with_host =
            member_of(line, "on_device") && member_of(line, "on_device")->type == TOKEN_FALSE;
        break;
    case RECORD_count:
        record->count.doubt = reason_in(line, "inexact");
        break;
    case RECORD_window_end: // all of CUPTI went with the window, and late work had no device
        record->window_end.why = reason_in(line, "reason");
        // NOLINTNEXTLINE(misc-redundant-expression): the sets overlap
        end_coverage(migration, EVIDENCE_OF_WINDOW | EVIDENCE_OF_CUPTI | EVIDENCE(MEMORY),
                     BECAUSE(WINDOW_CLOSED));
        EMIT(late_work, .devices = UINT64_MAX);
        break;
    case RECORD_names_end:
        record->names_end.why = reason_in(line, "reason");
        end_coverage(migration, EVIDENCE(MODULES), BECAUSE(FIRST_KERNEL));
        break;
    default:
        break;
    }
}

// `internal` was one launch, and `ids` many ids of one sort.
static void migrate_gap(struct migration *migration, const struct token *line, bool is_one_launch)
{
    struct record record;
    decode_record(line, RECORD_gap, &record);
    int64_t count = is_one_launch ? 1 : token_number(member_of(line, "count"), 0);
    const char *because = token_text(member_of(line, "because"));
    record.gap.internal = because ? 0 : count;
    record.gap.unattributed = because ? count : 0;
    record.gap.taken_by = same_text(because, "dynamic parallelism") ? NULL : because;
    emit(migration, &record);
}

static void migrate_system_calls(struct migration *migration, const struct token *line)
{
    int64_t call = token_number(member_of(line, "call"), 0);
    each_token(row, member_of(line, "requests"))
        EMIT(requests, .call = call, .request = count_at(row, 0), .class = count_at(row, 1),
             .count = count_at(row, 2), .ns = count_at(row, 3));
    note_allocation_sizes(&migration->memory, line);
}

static void migrate_launches(struct migration *migration, const struct token *line)
{
    each_token(row, member_of(line, "kernels"))
        EMIT(late_launches, .function = count_at(row, 0), .launched = count_at(row, 1),
             .failed = count_at(row, 2), .captured = count_at(row, 3));
    EMIT(late_work, .graphs = token_number(member_of(line, "graphs"), 0), .devices = UINT64_MAX);
}

void migrate_line(struct migration *migration, const struct token *line)
{
    const char *name = token_text(member_of(line, "kind"));
    if (same_text(name, "internal")) {
        migrate_gap(migration, line, true);
        return;
    }
    enum record_kind kind = kind_named(name);
    migration->time = value_of(present(token_number(member_of(line, "t"), UNKNOWN)));
    if (kind < RECORD_KIND_COUNT) {
        struct record record;
        decode_record(line, kind, &record);
        migrate_fields(migration, line, &record);
        emit(migration, &record);
        migration->memory.sink = migration->sink;
        migration->memory.time = migration->time;
        if (!migration->stopped)
            migrate_memory(&migration->memory, line, &record);
    } else if (same_text(name, "ids")) {
        migrate_gap(migration, line, false);
    } else if (same_text(name, "system_calls")) {
        migrate_system_calls(migration, line);
    } else if (same_text(name, "launches")) {
        migrate_launches(migration, line);
    }
}
