// A file has kernels that the GPU could not run. In a run, launch-failed tells of those that are
// used.
#include "analysis/prediction.h"
#include "findings/finding.h"

void find_no_code_for_gpu(const struct process *process, finding_list *findings)
{
    each(library, process->program.libraries) {
        text_list sources = {0}, targets = {0};
        int64_t modules = 0;
        each(image, library->images) {
            if (!process->is_predicted || !is_users_library(library) ||
                !lacks_code_for_gpu(&process->program, image))
                continue;
            modules++;
            add_once(&sources, image->source ? file_name(image->source) : NULL);
            each(target, image->targets)
                add_once(&targets, target);
        }
        if (modules)
            FOUND(findings, no_code_for_gpu, NULL, library, modules, sources, targets);
    }
}
