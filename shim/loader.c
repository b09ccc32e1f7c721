#include "shim/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/hook.h"
#include "shim/lookup.h"
#include "shim/objects.h"
#include "shim/record.h"
#include "shim/stack.h"
#include "shim/unfollowed.h"

enum { MAX_LOADER_RECORDS = 20000 };

struct seen_object {
    struct seen_object *next;
    uint64_t identity;
};

// Only each_object's visitors touch these, so the loader's lock guards them.
static struct seen_object *seen, *spare;
static uint64_t seen_loads, seen_unloads;

static _Atomic bool driver_mapped, rpath_in_use;
static _Atomic unsigned records_used;

static bool is_driver(const char *path)
{
    return starts_with(file_name(path), "libcuda.so");
}

static bool is_nvidia_library(const char *path)
{
    const char *name = file_name(path);
    return starts_with(name, "libcu") || starts_with(name, "libnv") || starts_with(name, "libnccl");
}

static bool is_linked_with_driver(const struct object *object)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && is_driver(dynamic_text(object, entry)))
            return true;
    return false;
}

static bool put_build_id(struct buffer *out, const struct object *object)
{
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
                note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0) {
                put_hex_bytes(out, "build_id", notes + content, note->n_descsz);
                return true;
            }
        }
    }
    return false;
}

static void put_location(struct buffer *out, const struct object *object)
{
    static char resolved[PATH_MAX];
    const char *path = *object->path ? object->path : "/proc/self/exe";
    // A symbolic link's target holds an NVIDIA library's full version. Others are not worth the
    // calls.
    bool resolve = *object->path != '/' || is_nvidia_library(path);
    const char *real = resolve && strchr(path, '/') ? realpath(path, resolved) : NULL;
    put_text(out, "path", *object->path ? path : real ?: program_invocation_name);
    if (*object->path && real && strcmp(real, path) != 0)
        put_text(out, "real_path", real);
    struct stat status;
    if (!put_build_id(out, object) && strchr(path, '/') && stat(path, &status) == 0) {
        put_int(out, "bytes", status.st_size);
        put_int(out, "modified", status.st_mtime);
    }
}

static void record_library(const struct object *object)
{
    const char *soname = dynamic_text(object, dynamic_entry(object, DT_SONAME));
    const char *rpath = dynamic_text(object, dynamic_entry(object, DT_RPATH));
    if (is_driver(soname ?: object->path) && !self.depth) // NVML maps it too, to read its version
        driver_mapped = true;
    if (rpath && *object->path)
        rpath_in_use = true;
    if (is_linked_with_driver(object))
        check_driver_imports(object);
    if (!within_budget(&records_used, MAX_LOADER_RECORDS))
        return;

    struct buffer *out = record_begin(RECORD_library, now());
    put_location(out, object);
    put_text(out, "soname", soname);
    put_address(out, "base", object->base);
    put_address(out, "start", object->start);
    put_address(out, "end", object->end);
    open_array(out, "needed");
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            put_text(out, NULL, dynamic_text(object, entry));
    close_array(out);
    put_text(out, "rpath", rpath);
    put_text(out, "runpath", dynamic_text(object, dynamic_entry(object, DT_RUNPATH)));
    if (self.dlopen_id)
        put_int(out, "dlopen", (int64_t)self.dlopen_id);
    if (self.own || object->dynamic == _DYNAMIC)
        put_flag(out, "own", true);
    record_end(INHERITED);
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
        forget_linked_targets();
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

// Each object's _init calls this weak gprof hook just before the object's constructors.
EXPORT void __gmon_start__(void); // NOLINT(*reserved-identifier)
EXPORT void __gmon_start__(void)  // NOLINT(*reserved-identifier)
{
    KEEP_ERRNO;
    if (shim_is_off)
        return;
    loader_snapshot();
    self.dlopen_id = 0; // one snapshot has seen all that this dlopen brought
    if (!within_budget(&records_used, MAX_LOADER_RECORDS))
        return;
    struct buffer *out = record_begin(RECORD_constructor, now());
    put_address(out, "address", (uintptr_t)__builtin_return_address(0));
    record_end(INHERITED); // a write here would be timed as part of the constructor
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
    struct buffer stack = {0};
    if (is_nvidia_library(name))
        capture_stack(&stack);
    struct buffer *out = record_begin(RECORD_dlopen, now());
    put_int(out, "id", (int64_t)id);
    put_text(out, "name", name);
    put_address(out, "caller", (uintptr_t)caller);
    if (flags & RTLD_DEEPBIND)
        put_flag(out, "deepbind", true);
    put_stack(out, &stack);
    record_end(INHERITED | AT_ONCE);
    return id;
}

HOOK(dlopen)
{
    const char *name = (const char *)call->arguments[0];
    int flags = (int)call->arguments[1];
    const void *caller = call->caller;
    const struct hook_result pass = {.pass_to = NEXT(dlopen)};
    if (!name || flags & RTLD_NOLOAD || self.own || self.locks || shim_is_off ||
        !within_budget(&records_used, MAX_LOADER_RECORDS))
        return pass;

    int saved_errno = errno;
    self.dlopen_id = 0;
    loader_snapshot();
    if (is_driver(name) && !self.depth)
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
    struct buffer *out = record_begin(RECORD_dlopen_end, end);
    put_int(out, "id", (int64_t)id);
    put_text(out, "error", error);
    record_end(INHERITED | AT_ONCE);
    errno = saved_errno;
    // Reading the error cleared it, so the program gets its own from a second attempt.
    return handle ? (struct hook_result){.value = handle} : pass;
}

void loader_reset_in_child(void)
{
    driver_mapped = false; // a child leaves a trace only if it turns to the driver itself
}
