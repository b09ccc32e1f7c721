#include "analysis/load/host_records.h"

enum { DEEPEST_STACK = 4096 };

struct frame_node {
    struct frame frame;
    struct frame_node *caller;
};

text_list copy_texts(struct texts texts)
{
    text_list list = {0};
    each_text(text, texts)
        APPEND(list, copy(text));
    return list;
}

struct library *library_at(const struct process *process, uint64_t address)
{
    // The newest first: an unloaded library's addresses may have been used again.
    for (size_t i = process->program.libraries.count; i--;) {
        struct library *library = process->program.libraries.items[i];
        if (address >= library->mapping->start && address < library->mapping->end)
            return library;
    }
    return NULL;
}

static void load_frame(struct loading *loading, const struct frame_record *record)
{
    struct frame_node *node = NEW(struct frame_node);
    const struct library *library =
        record->address ? library_at(loading->process, record->address - 1) : NULL;
    node->frame = (struct frame){
        .function = intern(&loading->texts, record->function),
        .file = intern(&loading->texts, record->file),
        .line = value_of(record->line),
        .library = library,
        .address = record->address - (library ? library->mapping->base : 0),
        .python = record->file,
    };
    node->caller = find_number(&loading->frames, record->caller);
    if (record->id)
        *map_number(&loading->frames, record->id) = node;
}

struct stack *stack_from(struct loading *loading, int64_t innermost, enum life_stage stage)
{
    struct frame_node *node = innermost ? find_number(&loading->frames, innermost) : NULL;
    if (!node)
        return NULL;
    struct stack **stack =
        (struct stack **)map_number(&loading->stacks, innermost * life_stage_count + stage);
    if (!*stack) {
        *stack = APPEND(loading->process->stacks, NEW(struct stack));
        (*stack)->stage = stage;
        for (; node && (*stack)->recorded.count < DEEPEST_STACK; node = node->caller)
            APPEND((*stack)->recorded, &node->frame);
    }
    return *stack;
}

static void load_library(struct loading *loading, const struct library_record *record)
{
    struct mapping *mapping = NEW(struct mapping);
    *mapping = (struct mapping){
        .base = record->base,
        .start = record->start,
        .end = record->end,
        .time = loading->time,
        .batch = find_number(&loading->requests, record->dlopen),
        .constructor_start = UNKNOWN,
        .constructor_ns = UNKNOWN,
        .constructor_total_ns = UNKNOWN,
        .constructor_order = UNKNOWN,
    };
    const char *path = copy(record->path) ?: "";
    *APPEND(loading->process->program.libraries, NEW(struct library)) = (struct library){
        .path = path,
        .file = {copy(record->real_path) ?: path, copy(record->build_id), value_of(record->bytes),
                 value_of(record->modified)},
        .soname = copy(record->soname),
        .rpath = copy(record->rpath),
        .runpath = copy(record->runpath),
        .needed = copy_texts(record->needed),
        .own = record->own,
        .mapping = mapping,
    };
}

static void load_constructor(struct loading *loading, const struct constructor_record *record)
{
    struct library *library = library_at(loading->process, record->address);
    if (library && library->mapping->constructor_start == UNKNOWN) {
        library->mapping->constructor_start = loading->time;
        APPEND(loading->process->constructors, library);
    }
}

static void load_request(struct loading *loading, const struct dlopen_record *record)
{
    struct load_request *request = APPEND(loading->process->requests, NEW(struct load_request));
    *request = (struct load_request){
        .name = copy(record->name) ?: "",
        .time = loading->time,
        .end = UNKNOWN,
        .caller = library_at(loading->process, record->caller),
        .stack = stack_from(loading, record->stack, record->phase),
        .deepbind = record->deepbind,
    };
    if (record->id)
        *map_number(&loading->requests, record->id) = request;
}

static void load_request_end(struct loading *loading, const struct dlopen_end_record *record)
{
    struct load_request *request = find_number(&loading->requests, record->id);
    if (request) {
        request->end = loading->time;
        request->error = copy(record->error);
    }
}

static void load_child(struct loading *loading, const struct spawn_record *record)
{
    struct child *child = APPEND(loading->process->children, NEW(struct child));
    *child = (struct child){copy(record->program) ?: "?",
                            kept_reason(loading, record->missed),
                            value_of(record->pid),
                            loading->time,
                            UNKNOWN,
                            record->uncertain};
    if (child->missed.id)
        loading->process->untraced = child;
}

bool load_host_record(struct loading *loading, const struct record *record)
{
    struct process *process = loading->process;
    switch (record->kind) {
    case RECORD_frame:
        load_frame(loading, &record->frame);
        return true;
    case RECORD_library:
        load_library(loading, &record->library);
        return true;
    case RECORD_constructor:
        load_constructor(loading, &record->constructor);
        return true;
    case RECORD_dlopen:
        load_request(loading, &record->dlopen);
        return true;
    case RECORD_dlopen_end:
        load_request_end(loading, &record->dlopen_end);
        return true;
    case RECORD_main:
        process->main_time = loading->time;
        return true;
    case RECORD_fork:
        *APPEND(process->forks, NEW(struct event)) = (struct event){
            loading->time, stack_from(loading, record->fork.stack, record->fork.phase)};
        return true;
    case RECORD_setenv:
        *APPEND(process->variable_changes, NEW(struct variable_change)) = (struct variable_change){
            {loading->time, stack_from(loading, record->setenv.stack, record->setenv.phase)},
            copy(record->setenv.name) ?: "?",
            copy(record->setenv.value)};
        return true;
    case RECORD_open_failed:
        *APPEND(process->failed_opens, NEW(struct open_failed_record)) =
            (struct open_failed_record){.path = copy(record->open_failed.path) ?: "?",
                                        .error = record->open_failed.error};
        return true;
    case RECORD_spawn:
        load_child(loading, &record->spawn);
        return true;
    case RECORD_reaped:
        each(child, process->children)
            if (child->pid == value_of(record->reaped.pid) && child->end == UNKNOWN)
                child->end = loading->time;
        return true;
    default:
        return false;
    }
}
