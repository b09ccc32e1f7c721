#include "analysis/libraries.h"

bool is_programs_library(const struct process *process, const struct library *library)
{
    return !library->own && library != FIRST(process->program.libraries) &&
           !starts_with(library->path, "linux-vdso");
}

int64_t load_position(const struct process *process, const struct library *library)
{
    int64_t position = 0;
    each(other, process->program.libraries) {
        position += is_programs_library(process, other);
        if (other == library)
            break;
    }
    return position;
}

bool is_preloaded(const struct process *process, const struct library *library)
{
    return strstr(variable_of(process, "LD_PRELOAD") ?: "", library_name(library));
}

static bool answers_to(const struct library *library, const char *name)
{
    if (strchr(name, '/') && !strchr(name, '$'))
        return same_text(library->path, name) || same_text(library->file.path, name);
    return same_text(library->soname, file_name(name)) ||
           same_text(library_name(library), file_name(name));
}

struct library *library_matching(const struct process *process, const char *name, int64_t time)
{
    each(library, process->program.libraries)
        if (library->mapping->time <= time && answers_to(library, name))
            return library;
    return NULL;
}

const struct library *driver_library(const struct process *process)
{
    each(library, process->program.libraries)
        if (starts_with(library->soname ?: library_name(library), "libcuda.so"))
            return library;
    return NULL;
}

static void find_loaders(struct process *process)
{
    struct map needed_by = {0}, needed_by_us = {0};
    each(library, process->program.libraries) {
        if (library->mapping->batch && !library->mapping->batch->result &&
            answers_to(library, library->mapping->batch->name)) {
            library->mapping->request = library->mapping->batch;
            library->mapping->request->result = library;
            library->mapping->request->loaded_it = true;
            library->loaded_by = library->mapping->request->caller;
            library->opened = true;
        } else if (!is_preloaded(process, library)) {
            library->loaded_by = *map_text(&needed_by, library_name(library))
                                     ?: *map_text(&needed_by, library->soname ?: library->path) ?: *map_text(&needed_by_us, library_name(library));
        }
        // A shim built for an old glibc brings in libdl and libpthread, and the list says so.
        struct map *needs = library->own ? &needed_by_us : &needed_by;
        each(name, library->needed)
            if (!*map_text(needs, name))
                *map_text(needs, name) = library;
    }
    each(request, process->requests)
        if (!request->result && !request->error)
            request->result = library_matching(process, request->name, INT64_MAX);
}

// The loader runs one dlopen's constructors in a row, so each ends where the next begins.
static int64_t constructor_end(const struct process *process, size_t index)
{
    const struct library *library = process->constructors.items[index];
    bool at_start_up =
        !library->mapping->batch &&
        (process->main_time == UNKNOWN || library->mapping->time < process->main_time) &&
        library->mapping->time <= process->constructors.items[0]->mapping->constructor_start;
    if (!library->mapping->batch && !at_start_up)
        return UNKNOWN;
    for (size_t i = index + 1; i < process->constructors.count; i++) {
        const struct library *next = process->constructors.items[i];
        if (next->mapping->batch == library->mapping->batch &&
            (library->mapping->batch ||
             next->mapping->time <= process->constructors.items[0]->mapping->constructor_start))
            return next->mapping->constructor_start;
    }
    return library->mapping->batch ? library->mapping->batch->end : process->main_time;
}

static void time_constructors(struct process *process)
{
    LIST(struct mapping) running = {0};
    int64_t order = 0;
    for (size_t i = 0; i < process->constructors.count; i++) {
        struct mapping *mapping = process->constructors.items[i]->mapping;
        int64_t end = constructor_end(process, i);
        if (!process->constructors.items[i]->own)
            mapping->constructor_order = ++order;
        if (end < mapping->constructor_start)
            continue;
        mapping->constructor_total_ns = end - mapping->constructor_start;
        mapping->constructor_ns = mapping->constructor_total_ns;
        while (running.count &&
               LAST(running)->constructor_start + LAST(running)->constructor_total_ns < end)
            running.count--;
        if (running.count && LAST(running)->constructor_ns >= mapping->constructor_total_ns)
            LAST(running)->constructor_ns -= mapping->constructor_total_ns;
        APPEND(running, mapping);
    }
}

void relate_libraries(struct process *process)
{
    find_loaders(process);
    time_constructors(process);
}

int64_t total_constructor_time(const struct process *process, int64_t *untimed)
{
    int64_t total = UNKNOWN;
    *untimed = 0;
    each(library, process->constructors) {
        if (library->own || library->mapping->constructor_start < process->forked_at)
            continue;
        if (library->mapping->constructor_ns == UNKNOWN)
            ++*untimed;
        else
            total = (total == UNKNOWN ? 0 : total) + library->mapping->constructor_ns;
    }
    return total;
}
