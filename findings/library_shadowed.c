// A library came with its own copy of an NVIDIA library, and was given another.
#include "analysis/libraries.h"
#include "binary/binary.h"
#include "binary/symbol_names.h"
#include "findings/finding.h"

static const char *copy_on_run_path(const struct process *process, const struct library *user,
                                    const struct library *winner, const char *name)
{
    const char *origin = folder_of(user->path);
    char *folders = copy(user->runpath ?: user->rpath);
    for (char *folder; (folder = strsep(&folders, ":"));) {
        size_t token = starts_with(folder, "$ORIGIN")     ? strlen("$ORIGIN")
                       : starts_with(folder, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                          : 0;
        const char *path = tidy_path(format("%s%s/%s", token ? origin : "", folder + token, name));
        if (same_text(path, tidy_path(winner->path)))
            return NULL;
        const json_t *other =
            *path == '/' ? resolve_other_copy(process->program.resolver, &winner->file, path)
                         : NULL;
        if (json_is_string(other))
            return copy(json_string_value(other));
    }
    return NULL;
}

static void check(const struct process *process, finding_list *findings, const struct library *user,
                  const char *name)
{
    if (!user || user->own || strchr(name, '/') || !(user->runpath ?: user->rpath) ||
        starts_with(name, "libcuda.so") || starts_with(name, "libnvidia-"))
        return;
    const struct library *winner = is_vendor_library(&(struct library){.path = name})
                                       ? library_matching(process, name, INT64_MAX)
                                       : NULL;
    const char *own_copy =
        winner && !winner->own ? copy_on_run_path(process, user, winner, name) : NULL;
    if (own_copy)
        FOUND(findings, library_shadowed,
              winner->mapping->request ? winner->mapping->request->stack : NULL, user, winner,
              own_copy);
}

void find_library_shadowed(const struct process *process, finding_list *findings)
{
    each(library, process->program.libraries)
        each(name, library->needed)
            check(process, findings, library, name);
    each(request, process->requests)
        check(process, findings, request->caller, request->name);
}
