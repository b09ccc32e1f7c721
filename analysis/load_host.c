// Records of libraries, stacks and what else the process did outside CUDA.
#include "analysis/load.h"

struct library *library_at(const struct process *process, uint64_t address)
{
    // The newest first: an unloaded library's addresses may have been used again.
    for (size_t i = process->libraries.count; i--;)
        if (address >= process->libraries.items[i]->start &&
            address < process->libraries.items[i]->end)
            return process->libraries.items[i];
    return NULL;
}

struct stack *load_stack(const struct process *process, const json_t *record)
{
    const json_t *frames = json_object_get(record, "stack");
    if (!frames)
        return NULL;
    struct stack *stack = NEW(struct stack);
    stack->phase = text_of(record, "phase");
    each_element(entry, frames)
    {
        struct frame *frame = APPEND(stack->raw, NEW(struct frame));
        frame->python = json_is_object(entry);
        frame->function = text_of(entry, "function");
        frame->file = text_of(entry, "file");
        frame->line = number_of(entry, "line");
        frame->library = frame->python ? NULL : library_at(process, as_address(entry) - 1);
        frame->address = as_address(entry) - (frame->library ? frame->library->base : 0);
    }
    return stack;
}

static void load_library(struct loading *loading, const json_t *record)
{
    struct library *library = APPEND(loading->process->libraries, NEW(struct library));
    const char *path = text_of(record, "path") ?: "";
    *library = (struct library){
        .path = path,
        .file = {text_of(record, "real_path") ?: path, text_of(record, "build_id"),
                 number_of(record, "bytes"), number_of(record, "modified")},
        .soname = text_of(record, "soname"),
        .rpath = text_of(record, "rpath"),
        .runpath = text_of(record, "runpath"),
        .base = address_of(record, "base"),
        .start = address_of(record, "start"),
        .end = address_of(record, "end"),
        .time = loading->time,
        .own = flag_of(record, "own"),
        .batch = *map_number(&loading->requests, number_of(record, "dlopen")),
        .constructor_start = UNKNOWN,
        .constructor_ns = UNKNOWN,
        .constructor_total_ns = UNKNOWN,
        .constructor_order = UNKNOWN,
    };
    const json_t *needed = json_object_get(record, "needed");
    each_element(name, needed) APPEND(library->needed, copy(json_string_value(name) ?: ""));
}

static void load_constructor(struct loading *loading, const json_t *record)
{
    struct library *library = library_at(loading->process, address_of(record, "address"));
    if (library && library->constructor_start == UNKNOWN) {
        library->constructor_start = loading->time;
        APPEND(loading->process->constructors, library);
    }
}

static void load_request(struct loading *loading, const json_t *record)
{
    struct process *process = loading->process;
    struct load_request *request = APPEND(process->requests, NEW(struct load_request));
    *request = (struct load_request){
        .name = text_of(record, "name") ?: "",
        .time = loading->time,
        .end = UNKNOWN,
        .caller = library_at(process, address_of(record, "caller")),
        .stack = load_stack(process, record),
        .deepbind = flag_of(record, "deepbind"),
    };
    if (number_of(record, "id") != UNKNOWN)
        *map_number(&loading->requests, number_of(record, "id")) = request;
}

static void load_request_end(struct loading *loading, const json_t *record)
{
    struct load_request *request = *map_number(&loading->requests, number_of(record, "id"));
    if (request) {
        request->end = loading->time;
        request->error = text_of(record, "error");
    }
}

static void load_child(struct loading *loading, const json_t *record)
{
    struct child *child = APPEND(loading->process->children, NEW(struct child));
    *child = (struct child){text_of(record, "program") ?: "?",
                            text_of(record, "untraced"),
                            number_of(record, "pid"),
                            loading->time,
                            UNKNOWN,
                            flag_of(record, "uncertain")};
    if (child->untraced)
        loading->process->untraced = child;
}

bool load_host_record(struct loading *loading, enum record_kind kind, const json_t *record)
{
    struct process *process = loading->process;
    switch (kind) {
    case RECORD_library:
        load_library(loading, record);
        return true;
    case RECORD_constructor:
        load_constructor(loading, record);
        return true;
    case RECORD_dlopen:
        load_request(loading, record);
        return true;
    case RECORD_dlopen_end:
        load_request_end(loading, record);
        return true;
    case RECORD_main:
        process->main_time = loading->time;
        return true;
    case RECORD_fork:
        *APPEND(process->forks, NEW(struct event)) =
            (struct event){loading->time, load_stack(process, record)};
        return true;
    case RECORD_setenv:
        *APPEND(process->variable_changes, NEW(struct variable_change)) =
            (struct variable_change){{loading->time, load_stack(process, record)},
                                     text_of(record, "name") ?: "?",
                                     text_of(record, "value")};
        return true;
    case RECORD_open_failed:
        *APPEND(process->failed_opens, NEW(struct failed_open)) =
            (struct failed_open){text_of(record, "path") ?: "?", number_of(record, "errno")};
        return true;
    case RECORD_spawn:
        load_child(loading, record);
        return true;
    case RECORD_reaped:
        each(child, process->children)
            if (child->pid == number_of(record, "pid") && child->end == UNKNOWN)
                child->end = loading->time;
        return true;
    default:
        return false;
    }
}
