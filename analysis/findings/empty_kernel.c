// A kernel ran, and has no instructions.
#include "analysis/findings.h"
#include "analysis/launches.h"
#include "analysis/stacks.h"
#include "symbols/names.h"

// Libraries launch such kernels on purpose, to warm up or to probe the GPU.
static bool is_meant_to_be_empty(const struct process *process, const struct image *image,
                                 const struct device_symbol *kernel)
{
    static const char *const hints[] = {"empty", "warm", "dummy", "noop",
                                        "no_op", "nop",  "null",  "probe"};
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (strcasestr(short_name(kernel->name), hints[i]))
            return true;
    return kernel->file ? strstr(kernel->file, "/include/") != NULL
                        : image->library != FIRST(process->libraries);
}

static void report_launches(const struct process *process, struct findings *findings,
                            const struct device_symbol *symbol)
{
    each(kernel, process->kernels) {
        if (!kernel->launched || !same_text(kernel->symbol, symbol->symbol))
            continue;
        const struct call *call = FIRST(kernel->calls);
        report_finding(
            findings,
            format("%s%s%s was launched %s, and has no instructions but its exit. The compiler may "
                   "have removed work whose result is never stored (inferred).",
                   short_name(symbol->name), call ? geometry_text(call->grid, call->block) : "",
                   symbol->file ? format(" (%s)", place_text(symbol->file, symbol->line)) : "",
                   kernel->launched == 1 ? "once" : format("%ld times", kernel->launched)),
            "Store the result in global memory.", NULL);
    }
}

void find_empty_kernel(struct process *process, struct findings *findings)
{
    each(image, process->images)
        each(kernel, image->kernels)
            if (kernel->empty && !image->made_at_run_time &&
                !is_meant_to_be_empty(process, image, kernel))
                report_launches(process, findings, kernel);
}
