#include "analysis/prediction.h"

#include "analysis/analyse.h"
#include "analysis/attribution.h"
#include "analysis/modules.h"

bool lacks_code_for_gpu(const struct program *program, const struct image *image)
{
    return !image->unregistered && image->totals.kernels > 0 &&
           fit_of_image(program, image) == CANNOT_RUN;
}

static void load_image(struct process *process, struct gap *gap, struct image *image)
{
    enum fit fit = fit_of_image(&process->program, image);
    struct call *call = NEW(struct call);
    *call =
        (struct call){.name = "cuLibraryLoadData", .time = UNKNOWN, .ns = UNKNOWN, .image = image};
    image->load = NEW(struct image_load);
    image->load->call = call;
    if (image->is_link_stub)
        return;
    APPEND(process->images, image);
    if (image->unregistered || fit < COMPILED_FROM_PTX)
        return;
    struct module *module = module_from_image(APPEND(process->modules, NEW(struct module)), image);
    module->time = UNKNOWN;
    image->load->module_count = 1;
    APPEND(gap->modules, module);
    gap->internal += (int64_t)module->zero_fills.count;
    if (fit == COMPILED_FROM_PTX && !image->library->awaits_linking)
        *APPEND(process->jits, NEW(struct jit)) =
            (struct jit){JIT_COMPILE, UNKNOWN, UNKNOWN, .call = call};
}

// With link-time optimisation an object has no cubin yet.
static bool is_compiled_by_linker(const struct program *program, const struct library *library)
{
    each(image, library->images) {
        enum fit fit = fit_of_image(program, image);
        if (library->awaits_linking && (fit == FIT_UNKNOWN || fit == COMPILED_FROM_PTX))
            return true;
    }
    return false;
}

static struct reason why_incomplete(const struct program *program, const text_list *missing)
{
    each(library, program->libraries)
        if (is_compiled_by_linker(program, library))
            return BECAUSE(NOT_LINKED, library_name(library));
    return missing->count ? BECAUSE(LIBRARY_MISSING, FIRST(*missing)) : BECAUSE(NONE);
}

struct process *predict_process(struct program program, const text_list *paths,
                                const struct gathering_options *options, const char **problem)
{
    struct process *process = new_process(program.resolver);
    process->program = program;
    *problem = gather_program(&process->program, paths, options, &process->missing_libraries);
    if (*problem)
        return NULL;
    process->is_predicted = true;
    process->command = *paths;
    process->state = PROCESS_EXITED;
    process->status = 0;
    process->complete = true;
    process->loading = LOADING_EAGER;
    process->launches.doubt = why_incomplete(&process->program, &process->missing_libraries);
    for (enum evidence kind = 0; kind < evidence_count; kind++)
        process->coverage[kind].why = process->launches.doubt;

    struct gap *gap = NEW(struct gap);
    *gap = (struct gap){
        .device = UNKNOWN, .first_id = UNKNOWN, .observed.tid = UNKNOWN, .is_kept = true};
    each(library, process->program.libraries) {
        library->mapping = NEW(struct mapping);
        *library->mapping = (struct mapping){
            .time = UNKNOWN, .constructor_ns = UNKNOWN, .constructor_order = UNKNOWN};
        each(image, library->images)
            load_image(process, gap, image);
    }
    explain_gap(process, gap, &(struct folded_visitor){0});
    process->launches.internal = gap->internal;
    process->launches.explained = gap->internal;
    process->headers = find_header_costs(&process->program);
    charge_launches_to_headers(process);
    return process;
}
