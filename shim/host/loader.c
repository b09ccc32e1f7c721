#include "shim/host/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/base/config.h"
#include "shim/base/hook.h"
#include "shim/base/objects.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

enum { MAX_LOADER_RECORDS = 20000, LONGEST_BUILD_ID = 64 };

struct seen_object {
    struct seen_object *next;
    uint64_t identity;
};

// Only each_object's visitors touch these, so the loader's lock guards them.
static struct seen_object *seen, *spare;
static uint64_t seen_loads, seen_unloads;

static _Atomic bool driver_mapped, rpath_in_use;
static _Atomic unsigned records_used;

bool is_driver_library(const char *path)
{
    return starts_with(file_name(path), "libcuda.so");
}

static bool is_nvidia_library(const char *path)
{
    const char *name = file_name(path);
    return starts_with(name, "libcu") || starts_with(name, "libnv") || starts_with(name, "libnccl");
}

static bool within_loader_budget(void)
{
    return within_budget(&records_used, MAX_LOADER_RECORDS, EVIDENCE(LIBRARIES));
}

static const char *build_id_of(const struct object *object)
{
    static char text[2 * LONGEST_BUILD_ID + 1];
    for (const ElfW(Phdr) *segment = object->segments;
         segment < object->segments + object->segment_count; segment++) {
        if (segment->p_type != PT_NOTE)
            continue;
        size_t padding = segment->p_align == 8 ? 7 : 3;
        const char *notes = (const char *)(object->base + segment->p_vaddr);
        for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + offset);
            size_t content = (offset + sizeof *note + note->n_namesz + padding) & ~padding;
            offset = (content + note->n_descsz + padding) & ~padding;
            if (offset <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
                note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
                note->n_descsz <= LONGEST_BUILD_ID)
                return write_hex(notes + content, note->n_descsz, text);
        }
    }
    return NULL;
}

static void identify_file(struct library_record *record, const struct object *object)
{
    static char resolved[PATH_MAX];
    const char *path = *object->path ? object->path : "/proc/self/exe";
    // A symbolic link's target holds an NVIDIA library's full version. Others are not worth the
    // calls.
    bool resolve = *object->path != '/' || is_nvidia_library(path);
    const char *real = resolve && strchr(path, '/') ? realpath(path, resolved) : NULL;
    record->path = *object->path ? path : real ?: program_invocation_name;
    if (*object->path && real && strcmp(real, path) != 0)
        record->real_path = real;
    record->build_id = build_id_of(object);
    struct stat status;
    if (!record->build_id && strchr(path, '/') && stat(path, &status) == 0) {
        record->bytes = present(status.st_size);
        record->modified = present(status.st_mtime);
    }
}

// NVIDIA's libraries behind OpenCL, OpenGL and Vulkan.
static const char *other_api_behind(const char *path)
{
    if (starts_with(file_name(path), "libnvidia-opencl."))
        return "OpenCL";
    bool draws = starts_with(file_name(path), "libnvidia-glcore.") ||
                 starts_with(file_name(path), "libnvidia-eglcore.");
    return draws ? "OpenGL or Vulkan" : NULL;
}

// Under `run` or `check` this starts a trace, since without one all would seem well.
static void lose_sight(unsigned kinds, struct reason why)
{
    end_coverage(kinds | EVIDENCE(DRIVER_USE), why);
    if (config()->run_folder)
        driver_mapped = true;
}

static void record_library(const struct object *object)
{
    static struct buffer needed;
    struct library_record record = {
        .soname = dynamic_text(object, dynamic_entry(object, DT_SONAME)),
        .base = object->base,
        .start = object->start,
        .end = object->end,
        .rpath = dynamic_text(object, dynamic_entry(object, DT_RPATH)),
        .runpath = dynamic_text(object, dynamic_entry(object, DT_RUNPATH)),
        .dlopen = (int64_t)self.dlopen_id,
        .own = self.own || object->dynamic == _DYNAMIC,
    };
    // NVML maps it too, to read its version.
    if (is_driver_library(record.soname ?: object->path) && !self.depth)
        driver_mapped = true;
    if (record.rpath && *object->path)
        rpath_in_use = true;
    if (other_api_behind(object->path) && environ)
        lose_sight(EVIDENCE(CONTEXTS) | EVIDENCE(MEMORY) | EVIDENCE(JIT),
                   BECAUSE(OTHER_API, other_api_behind(object->path)));
    ANNOUNCE(library_mapped, object);
    if (!within_loader_budget())
        return;

    uint64_t time = now();
    identify_file(&record, object);
    needed.length = 0;
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            buffer_append_text(&needed, dynamic_text(object, entry));
    record.needed = texts_in(&needed);
    write_record(RECORD_library, time, INHERITED, &record);
}

// The loader keeps objects in load order, so our list and its list are walked in step.
static bool note_object(const struct object *object, void *data)
{
    struct seen_object ***cursor = data;
    if (*cursor == &seen) {
        if (object->loads == seen_loads && object->unloads == seen_unloads)
            return true;
        seen_loads = object->loads;
        seen_unloads = object->unloads;
        ANNOUNCE(libraries_changed, object);
    }
    uint64_t identity = hash_bytes(object->path, strlen(object->path)) ^ object->start;
    struct seen_object *entry;
    while ((entry = **cursor) && entry->identity != identity) { // unloaded
        **cursor = entry->next;
        entry->next = spare;
        spare = entry;
    }
    if (!entry) {
        entry = spare ?: allocate(sizeof *entry);
        if (!entry)
            return true;
        spare = spare ? spare->next : NULL;
        *entry = (struct seen_object){NULL, identity};
        **cursor = entry;
        record_library(object);
    }
    *cursor = &entry->next;
    return false;
}

void loader_snapshot(void)
{
    struct seen_object **cursor = &seen;
    each_object(note_object, &cursor);
    if (driver_mapped && environ)
        trace_open();
}

struct stack record_stack(void)
{
    loader_snapshot();
    return capture_stack();
}

bool record_totals(void)
{
    // A signal handler may have interrupted this thread while it held one of our locks.
    if (self.locks || !trace_is_open())
        return false;
    loader_snapshot();
    ANNOUNCE(totals_wanted, NULL);
    return true;
}

// Each object's _init calls this weak gprof hook just before the object's constructors.
EXPORT void __gmon_start__(void); // NOLINT(*reserved-identifier)
EXPORT void __gmon_start__(void)  // NOLINT(*reserved-identifier)
{
    KEEP_ERRNO;
    if (shim_is_off)
        return;
    loader_snapshot();
    self.dlopen_id = 0; // one snapshot has seen all that this dlopen brought
    if (!within_loader_budget())
        return;
    // Batched: a write here would be timed as part of the constructor.
    WRITE_RECORD(constructor, now(), INHERITED, .address = (uintptr_t)__builtin_return_address(0));
}

// glibc consults the caller for $ORIGIN and, given a bare name, for its RUNPATH and its loaders'
// RPATH.
static bool caller_affects_search(const char *name, const void *caller)
{
    struct object from;
    if (strchr(name, '$'))
        return true;
    if (strchr(name, '/'))
        return false;
    if (!object_at(caller, &from))
        return true;
    const ElfW(Dyn) *flags = dynamic_entry(&from, DT_FLAGS_1);
    return dynamic_entry(&from, DT_RUNPATH) || (rpath_in_use && *from.path) ||
           (flags && flags->d_un.d_val & DF_1_NODEFLIB);
}

static uint64_t record_request(const char *name, int flags, const void *caller)
{
    static _Atomic uint64_t last_id;
    uint64_t id = ++last_id;
    struct stack stack = is_nvidia_library(name) ? capture_stack() : (struct stack){0};
    WRITE_RECORD(dlopen, now(), INHERITED | AT_ONCE, .id = (int64_t)id, .name = name,
                 .caller = (uintptr_t)caller, .deepbind = flags & RTLD_DEEPBIND, WITH_STACK(stack));
    return id;
}

static void note_hidden_library(struct reason why)
{
    KEEP_ERRNO;
    lose_sight(EVIDENCE_OF_CUDA, why);
    loader_snapshot();
}

// The shim is in the first namespace alone.
HOOK(dlmopen)
{
    const char *name = (const char *)call->arguments[1];
    if (name && (Lmid_t)call->arguments[0] != LM_ID_BASE && !self.own && !self.locks &&
        !shim_is_off)
        note_hidden_library(BECAUSE(OTHER_NAMESPACE, file_name(name)));
    return (struct hook_result){.pass_to = NEXT(dlmopen)};
}

HOOK(dlopen)
{
    const char *name = (const char *)call->arguments[0];
    int flags = (int)call->arguments[1];
    const void *caller = call->caller;
    const struct hook_result pass = {.pass_to = NEXT(dlopen)};
    if (!name || flags & RTLD_NOLOAD || self.own || self.locks || shim_is_off)
        return pass;
    if (!within_loader_budget()) { // so no record will show whether it uses CUDA
        if (flags & RTLD_DEEPBIND)
            note_hidden_library(BECAUSE(DEEPBIND, file_name(name)));
        return pass;
    }

    int saved_errno = errno;
    self.dlopen_id = 0;
    loader_snapshot();
    if (is_driver_library(name) && !self.depth)
        trace_open();
    uint64_t id = self.dlopen_id = record_request(name, flags, caller);
    bool must_pass = caller_affects_search(name, caller);
    errno = saved_errno;
    if (must_pass)
        return pass;

    void *handle = NEXT(dlopen)(name, flags);
    uint64_t end = now();
    saved_errno = errno;
    loader_snapshot();
    self.dlopen_id = 0;
    const char *error = handle ? NULL : dlerror();
    WRITE_RECORD(dlopen_end, end, INHERITED | AT_ONCE, .id = (int64_t)id, .error = error);
    errno = saved_errno;
    // Reading the error cleared it, so the program gets its own from a second attempt.
    return handle ? (struct hook_result){.value = handle} : pass;
}

ON(forked_child)
{
    driver_mapped = false; // a child leaves a trace only if it turns to the driver itself
}
