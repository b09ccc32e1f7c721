// Libraries that are released as one set were loaded from different folders.
#include "analysis/findings.h"
#include "analysis/libraries.h"
#include "symbols/names.h"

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

static const char *described(const struct process *process, const struct library *library)
{
    return format("%s (%s)", library->file.path, how_loaded(process, library) ?: "loader unknown");
}

void find_mixed_install(struct process *process, struct findings *findings)
{
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        each(first, process->libraries) {
            if (!starts_with(library_name(first), sets[i].first))
                continue;
            each(partner, process->libraries)
                if (starts_with(library_name(partner), sets[i].partner) &&
                    same_text(major_version(first), major_version(partner)) &&
                    !same_text(folder_of(first->file.path), folder_of(partner->file.path)))
                    report_finding(
                        findings,
                        format("%s and %s must come from one install, and come from two.",
                               described(process, first), described(process, partner)),
                        "Keep one install on the library path, and remove the other.", NULL);
        }
    }
}
