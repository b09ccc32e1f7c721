#include "analysis/timeline.h"

#include "analysis/attribution.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/status.h"
#include "symbols/names.h"
#include "util/units.h"

struct building {
    struct process *process;
    span_list spans;
};

static void add(struct building *building, struct span span)
{
    span.start = since_start(building->process, span.start);
    span.ns = span.ns < 0 ? 0 : span.ns;
    if (span.start != UNKNOWN)
        *APPEND(building->spans, NEW(struct span)) = span;
}

static void add_libraries(struct building *building)
{
    const struct process *process = building->process;
    each(request, process->requests)
        if (request->loaded_it || request->error)
            add(building,
                (struct span){"libraries", "library", format("dlopen %s", file_name(request->name)),
                              request->error ?: request->name, request->time,
                              request->end - request->time, .stack = request->stack});
    each(library, process->constructors)
        if (!library->own)
            add(building, (struct span){"libraries", "constructor", library_name(library),
                                        join("constructors", "; ", how_loaded(process, library)),
                                        library->constructor_start, library->constructor_total_ns});
}

static const char *category_of(const struct call *call)
{
    static const char *const categories[] = {
        [CLASS_INIT] = "init",    [CLASS_CONTEXT] = "context", [CLASS_TEARDOWN] = "context",
        [CLASS_LOAD] = "module",  [CLASS_USE] = "module",      [CLASS_LAUNCH] = "launch",
        [CLASS_GRAPH] = "launch", [CLASS_COMPILE] = "jit",     [CLASS_TOO_LATE] = NULL};
    return call->result > 0 ? "failure" : categories[call->class] ?: "call";
}

static void add_calls(struct building *building)
{
    const struct process *process = building->process;
    each(call, process->calls) {
        if (call->class == CLASS_TOO_LATE)
            continue;
        const char *kernel = call->kernel ? short_name(kernel_name(call->kernel)) : NULL;
        const char *detail =
            join(call->api, " ",
                 kernel        ? format("%s%s", kernel, geometry_text(call->grid, call->block))
                 : call->image ? image_name(call->image)
                               : NULL);
        detail = join(detail, "; ", call_outcome(call));
        add(building, (struct span){call->tid == process->pid ? "main thread"
                                                              : format("thread %ld", call->tid),
                                    category_of(call), call->name, detail, call->time,
                                    call->returned ? call->ns : process->last_time - call->time,
                                    .stack = call->stack});
        if (call->gpu_ns != UNKNOWN)
            add(building,
                (struct span){format("GPU %ld", call->device), "launch", kernel ?: call->name,
                              kernel ? geometry_text(call->grid, call->block)
                                     : size_text(call->bytes),
                              call->gpu_start, call->gpu_ns});
    }
}

static void add_driver_events(struct building *building)
{
    struct process *process = building->process;
    each(module, process->modules)
        add(building, (struct span){"modules", "module", module_name(module),
                                    module->image ? library_name(module->image->library) : NULL,
                                    module->time});
    each(jit, process->jits)
        add(building,
            (struct span){"compilers", "jit", format("JIT %s", jit->operation),
                          jit->call && jit->call->image ? image_name(jit->call->image) : NULL,
                          jit->time, jit->ns});
    each(child, process->children)
        add(building, (struct span){"compilers", "jit", file_name(child->program), child->program,
                                    child->start, child->end - child->start});
    // The counter gives no time, so each stands at its module's load or at the end of its call.
    each(launch, process->internal) {
        const struct call *call = launch->call ?: call_with_id(process, launch->gap.last_call);
        int64_t time = launch->module && launch->module->time ? launch->module->time
                       : call ? call->time + (call->ns > 0 ? call->ns : 0)
                              : launch->gap.time;
        add(building, (struct span){"internal launches", "internal",
                                    internal_name(process, launch) ?: "internal launch",
                                    format("%s; time inferred", cause_text(launch)), time,
                                    .stack = call ? call->stack : NULL});
    }
}

static int lane_order(const char *lane)
{
    static const char *const prefixes[] = {"libraries", "main",    "thread",
                                           "compilers", "modules", "internal"};
    int order = 0;
    while (order < (int)COUNT_OF(prefixes) && !starts_with(lane, prefixes[order]))
        order++;
    return order;
}

static int in_drawing_order(const void *a, const void *b)
{
    const struct span *first = a, *second = b;
    return COMPARE(lane_order(first->lane), lane_order(second->lane)) ?: strverscmp(first->lane, second->lane) ?: COMPARE(first->start, second->start) ?: COMPARE(second->ns, first->ns);
}

typedef LIST(span_list) track_list;

// Kernels and threads' dlopens can overlap without nesting; such a span moves to a further lane.
static void place(struct span *span, track_list *tracks)
{
    for (size_t track = 0;; track++) {
        span_list *open =
            track < tracks->count ? tracks->items[track] : APPEND(*tracks, NEW(span_list));
        while (open->count && LAST(*open)->start + LAST(*open)->ns <= span->start)
            open->count--;
        if (open->count && LAST(*open)->start + LAST(*open)->ns < span->start + span->ns)
            continue;
        span->depth = (int)open->count;
        span->lane = track ? format("%s (%zu)", span->lane, track + 1) : span->lane;
        APPEND(*open, span);
        return;
    }
}

span_list make_timeline(struct process *process)
{
    struct building building = {process};
    struct map lanes = {0};
    add_libraries(&building);
    add_calls(&building);
    add_driver_events(&building);
    SORT(building.spans, in_drawing_order);
    each(span, building.spans) {
        track_list **tracks = (track_list **)map_text(&lanes, span->lane);
        place(span, *tracks = *tracks ?: NEW(track_list));
    }
    SORT(building.spans, in_drawing_order);
    return building.spans;
}
