// A library has no code for this GPU, so the driver compiles its PTX.
#include "findings/finding.h"

struct compilations {
    int64_t compiled, loaded, stored, ns;
    text_list targets;
};

static enum cache_state cache_state_of(const struct process *process,
                                       const struct compilations *seen)
{
    if (!seen->compiled)
        return CACHE_WARM;
    if (same_text(variable_of(process, "CUDA_CACHE_DISABLE"), "1"))
        return CACHE_DISABLED;
    return seen->stored ? CACHE_COLD : CACHE_UNWRITABLE;
}

// PTX that a program generates is meant to be compiled, and so is a vendor's that has no cubin at
// all.
static bool lacks_this_gpu(const struct process *process, const struct image *image)
{
    return image && !image->made_at_run_time && image->targets.count &&
           (has_cubin(&process->program, image, UNKNOWN) || !is_vendor_library(image->library));
}

void find_jit(const struct process *process, finding_list *findings)
{
    each(library, process->program.libraries) {
        struct compilations seen = {0};
        each(jit, process->jits) {
            const struct image *image = jit->call ? jit->call->image : NULL;
            bool links_own_ptx = jit->call && !image && jit->call->image_library == library &&
                                 !is_vendor_library(library);
            if (!links_own_ptx && (!lacks_this_gpu(process, image) || image->library != library))
                continue;
            seen.compiled += jit->operation == JIT_COMPILE;
            seen.loaded += jit->operation == JIT_CACHE_LOAD;
            seen.stored += jit->operation == JIT_CACHE_STORE;
            seen.ns += jit->ns > 0 ? jit->ns : 0;
            if (image)
                each(target, image->targets)
                    add_once(&seen.targets, target);
        }
        if (seen.compiled || seen.loaded)
            FOUND(findings, jit, NULL, library, seen.compiled + seen.loaded, seen.ns, seen.targets,
                  cache_state_of(process, &seen));
    }
}
