#include "cupti_tracer/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "shim/base/objects.h"
#include "shim/cuda/driver.h"
#include "shim/host/loader.h"

enum { CUPTI_VERSION_OF_CUDA_12 = 18 };

struct cupti_functions cupti;
static struct object bound_library;

// The file's name may be a wheel's, such as libcupti-1a2b3c4d.so.11.8. Gives "" if there is none.
static const char *version_of_loaded(const char *prefix)
{
    struct object library;
    if (!object_named(prefix, &library))
        return "";
    const char *name = dynamic_text(&library, dynamic_entry(&library, DT_SONAME)) ?: library.path;
    const char *suffix = strstr(file_name(name), ".so.");
    return suffix ? suffix + strlen(".so.") : "";
}

bool has_unwatched_cupti(void)
{
    const char *version = version_of_loaded("libcupti");
    return *version && !same_text(version, "11.8") && !same_text(version, "12") &&
           !same_text(version, "13");
}

// cuptiGetVersion cannot tell: it gives 18 for CUDA 11.8 and for 12.1.
enum reason_id why_cupti_is_left_alone(void)
{
    if (has_unwatched_cupti())
        return REASON_UNKNOWN_CUPTI;
    const char *version = *version_of_loaded("libcupti") ? version_of_loaded("libcupti")
                                                         : version_of_loaded("libcudart");
    bool is_cuda_11 = *version ? starts_with(version, "11.") : driver_found_as_by_cuda_11;
    return is_cuda_11 ? REASON_CUDA_11 : REASON_NONE;
}

bool is_in_bound_cupti(const void *function)
{
    return segment_at(&bound_library, (uintptr_t)function);
}

static bool try_load(const char *folder, size_t length, const char *subfolder, int major)
{
    static char path[PATH_MAX];
    if (!folder)
        return false;
    snprintf(path, sizeof path, "%.*s%slibcupti.so.%d", (int)length, folder, subfolder, major);
    return NEXT(dlopen)(path, RTLD_LAZY | RTLD_LOCAL);
}

// The program may load a libcupti later and would then get ours, so take the one it would pick:
// beside its CUDA libraries, as in toolkits, conda and pip's nvidia folder.
static bool load_beside(const struct object *object, int major)
{
    size_t length = file_name(object->path) - object->path;
    return length && (try_load(object->path, length, "", major) ||
                      try_load(object->path, length, "../../cuda_cupti/lib/", major) ||
                      try_load(object->path, length, "../extras/CUPTI/lib64/", major));
}

static bool load_installed(int major)
{
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                           "/usr/local/cuda", CUDA_TOOLKIT};
    const char *subfolders[] = {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"};
    if (try_load("", 0, "", major))
        return true;
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        for (size_t j = 0; roots[i] && *roots[i] && j < COUNT_OF(subfolders); j++)
            if (try_load(roots[i], strlen(roots[i]), subfolders[j], major))
                return true;
    return false;
}

static bool load_library(void)
{
    int version = 0;
    struct object runtime;
    driver.version(&version);
    int newest = version / 1000 < 13 ? 12 : 13;
    bool has_runtime = object_named("libcudart", &runtime);
    for (int major = newest; has_runtime && major >= 12; major--)
        if (load_beside(&runtime, major))
            return true;
    for (int major = newest; major >= 12; major--)
        if (load_installed(major))
            return true;
    return false;
}

bool cupti_bind(struct reason *outcome)
{
    struct object library;
    bool programs_own = object_named("libcupti", &library);
    bool found = programs_own ? NEXT(dlopen)(library.path, RTLD_LAZY | RTLD_NOLOAD) != NULL
                              : load_library() && object_named("libcupti", &library);
    dlerror(); // a failed attempt is not the program's error
    loader_snapshot();
    if (!found) {
        *outcome = BECAUSE(NO_CUPTI);
        return false;
    }
    bool complete = true;
    uint32_t version = 0;
#define X(name) complete &= (cupti.name = object_address(&library, "cupti" #name, NULL)) != NULL;
    CUPTI_FUNCTIONS(X)
#undef X
    if (!complete || cupti.GetVersion(&version) != CUPTI_SUCCESS ||
        version < CUPTI_VERSION_OF_CUDA_12) {
        *outcome = BECAUSE(OLD_CUPTI, library.path);
        return false;
    }
    bound_library = library;
    *outcome =
        (struct reason){programs_own ? REASON_PROGRAMS_CUPTI : REASON_LOADED_CUPTI, library.path};
    return true;
}
