// Libraries that are released as one set were loaded from different folders.
#include "binary/symbol_names.h"
#include "findings/finding.h"

static const struct {
    const char *first, *partner;
} sets[] = {{"libcublas.so", "libcublasLt.so"},
            {"libcudnn.so", "libcudnn_"},
            {"libnvrtc.so", "libnvrtc-builtins.so"}};

static const char *major_version(const struct library *library)
{
    const char *suffix = strstr(library->soname ?: library_name(library), ".so.");
    return suffix ? copy_span(suffix, 4 + strcspn(suffix + 4, ".")) : "";
}

void find_mixed_install(const struct process *process, finding_list *findings)
{
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        each(first, process->program.libraries) {
            if (!starts_with(library_name(first), sets[i].first))
                continue;
            each(partner, process->program.libraries)
                if (starts_with(library_name(partner), sets[i].partner) &&
                    same_text(major_version(first), major_version(partner)) &&
                    !same_text(folder_of(first->file.path), folder_of(partner->file.path)))
                    FOUND(findings, mixed_install, NULL, first, partner);
        }
    }
}
