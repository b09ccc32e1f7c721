#include "analysis/load/format_1_memory.h"

#include "common/text.h"

#define EMIT(name, ...)                                                                           \
    migration->sink.take(&(struct record){RECORD_##name, migration->time, .name = {__VA_ARGS__}}, \
                         migration->sink.data)

static int64_t within_reason(int64_t bytes)
{
    return bytes % (INT64_C(1) << 44);
}

static int64_t add_holder(struct memory_migration *migration, struct holder_record holder,
                          int64_t context, int64_t bytes)
{
    if (bytes <= 0 || migration->holder_count + 1 == MOST_MIGRATED_HOLDERS)
        return 0;
    holder.id = ++migration->holder_count;
    migration->holders[holder.id].context = context;
    migration->holders[holder.id].bytes = bytes;
    migration->sink.take(&(struct record){RECORD_holder, migration->time, .holder = holder},
                         migration->sink.data);
    EMIT(held, .holder = holder.id, .bytes = bytes);
    return holder.id;
}

static void migrate_programs_memory(struct memory_migration *migration,
                                    const struct call_record *call)
{
    int64_t *bytes = &migration->holders[migration->programs_holder].bytes;
    if (!migration->programs_holder) {
        migration->programs_holder = add_holder(
            migration, (struct holder_record){.device = call->device, .use = USE_REQUESTED},
            UNKNOWN, within_reason(call->gpu_bytes));
        return;
    }
    *bytes = within_reason(*bytes + within_reason(call->gpu_bytes));
    EMIT(held, .holder = migration->programs_holder, .bytes = *bytes);
}

static void migrate_call(struct memory_migration *migration, const struct token *line,
                         const struct call_record *call)
{
    struct holder_record holder = {.device = call->device, .use = USE_CODE, .call = call->id};
    if (same_text(call->name, "cuCtxSetLimit"))
        holder.use = USE_LIMITS;
    if (call->class == CLASS_LAUNCH && value_of(call->local_bytes) > 1024)
        holder.use = USE_LARGER_STACKS;

    if (call->class == CLASS_CONTEXT) {
        migration->gpu_bytes = within_reason(call->gpu_bytes);
        migration->host_bytes = within_reason(token_number(member_of(line, "host_bytes"), 0));
    } else if (call->class == CLASS_LOAD || call->class == CLASS_USE ||
               call->class == CLASS_LAUNCH || holder.use == USE_LIMITS) {
        add_holder(migration, holder, 0, within_reason(call->gpu_bytes));
    } else if (call->gpu_bytes && !call->late &&
               (call->class == CLASS_ALLOCATE || starts_with(call->name ?: "", "cuMemFree"))) {
        migrate_programs_memory(migration, call);
    }
}

void note_allocation_sizes(struct memory_migration *migration, const struct token *line)
{
    migration->size_count = 0;
    each_token(size, member_of(line, "gpu_allocations"))
        if (migration->size_count < MOST_MIGRATED_SIZES)
            migration->sizes[migration->size_count++] = within_reason(token_number(size, 0));
}

static void migrate_context(struct memory_migration *migration,
                            const struct context_record *context)
{
    int64_t threads = value_of(context->resident_threads), limit = value_of(context->stack_limit);
    int64_t stacks = 0;
    for (size_t i = 0; threads > 0 && limit > 0 && !stacks && i < migration->size_count; i++)
        if (migration->sizes[i] / threads >= limit && migration->sizes[i] / threads - limit < 1024)
            stacks = migration->sizes[i];
    struct holder_record holder = {
        .device = context->device, .use = USE_STACKS, .call = context->call};
    add_holder(migration, holder, context->call, stacks);
    holder.use = USE_CONTEXT;
    add_holder(migration, holder, context->call, migration->gpu_bytes - stacks);
    holder.place = MEMORY_PINNED;
    add_holder(migration, holder, context->call, migration->host_bytes);
    migration->live_contexts++;
}

// Code was not tied to a context, so it goes with the last one.
static void migrate_context_end(struct memory_migration *migration, int64_t context)
{
    migration->live_contexts--;
    for (int64_t id = 1; id <= migration->holder_count; id++) {
        int64_t owner = migration->holders[id].context, *bytes = &migration->holders[id].bytes;
        if (*bytes && (owner == context || (!owner && migration->live_contexts <= 0))) {
            EMIT(held, .holder = id, .freed_since_work = migration->live_contexts > 0 ? 0 : *bytes);
            *bytes = 0;
        }
    }
}

void migrate_memory(struct memory_migration *migration, const struct token *line,
                    const struct record *record)
{
    if (record->kind == RECORD_call)
        migrate_call(migration, line, &record->call);
    else if (record->kind == RECORD_context)
        migrate_context(migration, &record->context);
    else if (record->kind == RECORD_context_end)
        migrate_context_end(migration, record->context_end.context);
}
