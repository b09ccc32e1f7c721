// A kernel ran, and has no instructions.
#include "binary/symbol_names.h"
#include "findings/finding.h"

// Libraries launch such kernels on purpose, to warm up or to probe the GPU.
static bool is_meant_to_be_empty(const struct process *process, const struct image *image,
                                 const struct device_symbol *kernel)
{
    static const char *const hints[] = {"empty", "warm", "dummy", "noop",
                                        "no_op", "nop",  "null",  "probe"};
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (strcasestr(short_name(kernel->name), hints[i]))
            return true;
    // Templates are instantiated for every target, and left empty on those that they are not for.
    if (process->is_predicted && (!is_users_library(image->library) || strchr(kernel->name, '<') ||
                                  starts_with(kernel->name, "_Z")))
        return true;
    return kernel->file
               ? strstr(kernel->file, "/include/") != NULL
               : image->library != FIRST(process->program.libraries) && !image->library->is_named;
}

static void report_launches(const struct process *process, finding_list *findings,
                            const struct device_symbol *symbol)
{
    if (process->is_predicted)
        FOUND(findings, empty_kernel, NULL, symbol);
    each(kernel, process->kernels)
        if (kernel->all.launched && same_text(kernel->symbol, symbol->symbol))
            FOUND(findings, empty_kernel, NULL, symbol, kernel);
}

void find_empty_kernel(const struct process *process, finding_list *findings)
{
    each(image, process->images)
        each(kernel, image->kernels)
            if (kernel->empty && !image->made_at_run_time &&
                !is_meant_to_be_empty(process, image, kernel))
                report_launches(process, findings, kernel);
}
