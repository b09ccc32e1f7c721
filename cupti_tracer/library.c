#include "cupti_tracer/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "shim/driver.h"
#include "shim/loader.h"
#include "shim/objects.h"

enum { CUPTI_VERSION_OF_CUDA_12 = 18 };

struct cupti_functions cupti;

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

bool cupti_bind(char *detail, size_t size)
{
    struct object library;
    bool programs_own = object_named("libcupti", &library);
    bool found = programs_own ? NEXT(dlopen)(library.path, RTLD_LAZY | RTLD_NOLOAD) != NULL
                              : load_library() && object_named("libcupti", &library);
    dlerror(); // a failed attempt is not the program's error
    loader_snapshot();
    if (!found) {
        snprintf(detail, size, "no libcupti.so.12 or .13 was found: set CUDA_HOME");
        return false;
    }
    bool complete = true;
    uint32_t version = 0;
#define X(name) complete &= (cupti.name = object_address(&library, "cupti" #name, NULL)) != NULL;
    CUPTI_FUNCTIONS(X)
#undef X
    if (!complete || cupti.GetVersion(&version) != CUPTI_SUCCESS ||
        version < CUPTI_VERSION_OF_CUDA_12) {
        snprintf(detail, size, "%s is older than CUDA 12", library.path);
        return false;
    }
    snprintf(detail, size, "%s, %s", library.path,
             programs_own ? "the program's own" : "loaded by ctxtrace");
    return true;
}
