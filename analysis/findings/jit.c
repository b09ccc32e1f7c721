// A library has no code for this GPU, so the driver compiles its PTX.
#include "analysis/findings.h"
#include "analysis/headers.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "util/units.h"

struct compilations {
    int64_t compiled, loaded, stored, ns;
    text_list targets;
};

static const char *cache_text(const struct process *process, const struct compilations *seen)
{
    const char *folder = variable_of(process, "CUDA_CACHE_PATH") ?: "~/.nv/ComputeCache";
    if (!seen->compiled)
        return "The cache was warm this time; a fresh machine or container will compile.";
    if (same_text(variable_of(process, "CUDA_CACHE_DISABLE"), "1"))
        return "The cache is disabled (CUDA_CACHE_DISABLE=1), so every run pays this.";
    if (!seen->stored)
        return format("Nothing was stored in the cache, so %s is unwritable or too small "
                      "(inferred), and every run pays this.",
                      folder);
    return "The cache was cold, and now holds the result.";
}

// PTX that a program generates is meant to be compiled, and so is a vendor's that has no cubin at
// all.
static bool lacks_this_gpu(const struct image *image)
{
    return image && !image->made_at_run_time && image->targets.count &&
           (image->sizes.count || !is_vendor_library(image->library));
}

void find_jit(struct process *process, struct findings *findings)
{
    each(library, process->libraries) {
        struct compilations seen = {0};
        each(jit, process->jits) {
            const struct image *image = jit->call ? jit->call->image : NULL;
            if (!lacks_this_gpu(image) || image->library != library)
                continue;
            seen.compiled += same_text(jit->operation, "compile");
            seen.loaded += same_text(jit->operation, "cache_load");
            seen.stored += same_text(jit->operation, "cache_store");
            seen.ns += jit->ns > 0 ? jit->ns : 0;
            each(target, image->targets)
                add_once(&seen.targets, target);
        }
        if (seen.compiled || seen.loaded)
            report_finding(findings,
                           format("%s is built for %s and this GPU is sm_%d, so %s went through "
                                  "the driver's JIT compiler, in %s. %s",
                                  library_name(library), join_some(&seen.targets, 8),
                                  gpu_architecture(process),
                                  plural(seen.compiled + seen.loaded, "module", "modules"),
                                  duration_text(seen.ns), cache_text(process, &seen)),
                           gencode_advice(process), NULL);
    }
}
