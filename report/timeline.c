#include "report/timeline.h"

#include "report/words/launches.h"
#include "report/words/parts.h"
#include "report/words/process.h"
#include "report/words/units.h"

struct building {
    const struct process *process;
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
                                        library->mapping->constructor_start,
                                        library->mapping->constructor_total_ns});
}

static const char *category_of(const struct call *call)
{
    static const char *const categories[] = {
        [CLASS_INIT] = "init",    [CLASS_CONTEXT] = "context", [CLASS_TEARDOWN] = "context",
        [CLASS_LOAD] = "module",  [CLASS_USE] = "module",      [CLASS_LAUNCH] = "launch",
        [CLASS_GRAPH] = "launch", [CLASS_COMPILE] = "jit",     [CLASS_TOO_LATE] = NULL};
    return call->result > 0 ? "failure" : categories[call->class] ?: "call";
}

static void add_call(struct building *building, const struct call *call)
{
    const struct process *process = building->process;
    if (call->class == CLASS_TOO_LATE)
        return;
    const char *kernel = call->kernel ? kernel_text(call->kernel) : NULL,
               *geometry = geometry_text(call->grid, call->block);
    const char *subject = call->image ? image_name(call->image) : NULL;
    const char *detail = join(join(call->api, " ", kernel ? join(kernel, "", geometry) : subject),
                              "; ", call_outcome(call));
    add(building,
        (struct span){call->tid == process->pid ? "main thread" : format("thread %ld", call->tid),
                      category_of(call), call->name, detail, call->time,
                      call->returned ? call->ns : process->last_time - call->time,
                      .stack = call->stack});
    if (call->gpu_ns != UNKNOWN)
        add(building, (struct span){format("GPU %ld", call->device), "launch", kernel ?: call->name,
                                    kernel ? geometry : size_text(call->bytes), call->gpu_start,
                                    call->gpu_ns});
}

// The counter gives no time, so it stands at its module's load or at the end of its call.
static void add_internal_launch(struct building *building, const struct internal_launch *launch)
{
    const struct call *call =
        launch->call ?: call_with_id(building->process, launch->gap->last_call);
    int64_t time = call ? call->time + (call->ns > 0 ? call->ns : 0) : launch->gap->time;
    if (launch->module && launch->module->time)
        time = launch->module->time;
    add(building,
        (struct span){"internal launches", "internal", internal_name(launch) ?: "internal launch",
                      format("%s; %s inferred", cause_text(launch),
                             launch->name_is_inferred ? "name and time" : "time"),
                      time, .stack = call ? call->stack : NULL});
}

span_list spans_of_call(const struct process *process, const struct call *call)
{
    struct building building = {process};
    add_call(&building, call);
    return building.spans;
}

span_list spans_of_launch(const struct process *process, const struct internal_launch *launch)
{
    struct building building = {process};
    add_internal_launch(&building, launch);
    return building.spans;
}

static void add_driver_events(struct building *building)
{
    const struct process *process = building->process;
    each(module, process->modules)
        add(building, (struct span){"modules", "module", image_name(module->image),
                                    module->image ? library_name(module->image->library) : NULL,
                                    module->time});
    each(jit, process->jits)
        add(building,
            (struct span){"compilers", "jit",
                          format("JIT %s", jit_operation_labels[jit->operation]),
                          jit->call && jit->call->image ? image_name(jit->call->image) : NULL,
                          jit->time, jit->ns});
    each(child, process->children)
        add(building, (struct span){"compilers", "jit", file_name(child->program), child->program,
                                    child->start, child->end - child->start});
    each(launch, process->internal)
        add_internal_launch(building, launch);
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
    int order = COMPARE(lane_order(first->lane), lane_order(second->lane));
    order = order ?: strverscmp(first->lane, second->lane);
    order = order ?: COMPARE(first->start, second->start);
    return order ?: COMPARE(second->ns, first->ns);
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

span_list make_timeline(const struct process *process)
{
    struct building building = {process};
    struct map lanes = {0};
    add_libraries(&building);
    each(call, process->calls)
        add_call(&building, call);
    add_driver_events(&building);
    SORT(building.spans, in_drawing_order);
    each(span, building.spans) {
        track_list **tracks = (track_list **)map_text(&lanes, span->lane);
        place(span, *tracks = *tracks ?: NEW(track_list));
    }
    SORT(building.spans, in_drawing_order);
    return building.spans;
}
