#include "shim/cuda/images.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/cubin.h"
#include "common/trace_file.h"
#include "shim/base/log.h"
#include "shim/base/objects.h"
#include "shim/cuda/driver.h"
#include "shim/cuda/kernels.h"
#include "shim/cuda/operations.h"
#include "shim/host/loader.h"
#include "shim/output/trace.h"

// Libraries also unpack large modules into the heap, and saving those would slow start-up.
enum { MAX_SAVED_IMAGE = 1 << 20, MAX_SAVED_TOTAL = 16 << 20, MAX_LOGGED_MODULES = 20 };

// The driver has accepted the image, so its header can be trusted. 0 for PTX.
static size_t image_size(const void *image)
{
    if (strncmp(image, ELFMAG, SELFMAG) == 0) {
        Elf64_Ehdr header;
        memcpy(&header, image, sizeof header);
        size_t sections = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
        size_t segments = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
        return sections > segments ? sections : segments;
    }
    struct fatbin_header header;
    if (strncmp(image, FATBIN_MAGIC, 4) != 0)
        return 0;
    memcpy(&header, image, sizeof header);
    return header.header_size + header.size;
}

static uint64_t save_image(const void *image)
{
    static _Atomic size_t total;
    size_t size = image ? image_size(image) : 0;
    if (!size || size > MAX_SAVED_IMAGE || atomic_fetch_add(&total, size) > MAX_SAVED_TOTAL ||
        !trace_is_open())
        return 0;
    OWN_WORK;
    uint64_t hash = hash_bytes(image, size);
    char name[32];
    snprintf(name, sizeof name, "0x%lx" SAVED_IMAGE_SUFFIX, hash);
    int folder = open(trace_folder(), O_PATH | O_CLOEXEC);
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool saved = fd < 0 ? errno == EEXIST : write_within_limit(fd, 0, image, size);
    if (fd >= 0)
        close(fd);
    if (folder >= 0)
        close(folder);
    return saved ? hash : 0;
}

static bool is_load(const struct call *call)
{
    return call->entry->kind == CALL_LOAD_IMAGE || call->entry->kind == CALL_LOAD_FILE;
}

static bool names_its_module(const struct call *call)
{
    return call->entry->kind == CALL_USE_CODE || call->entry->kind == CALL_GET_KERNEL;
}

static void describe_load(const struct call *call, struct call_record *record)
{
    const void *subject = (const void *)call_subject(call);
    loader_snapshot();
    record->handle = call->result ? 0 : *(const uintptr_t *)call->arguments[0];
    record->caller = (uintptr_t)call->caller;
    if (call->entry->kind == CALL_LOAD_FILE) {
        record->path = subject;
        return;
    }
    record->image = (uintptr_t)subject;
    if (record->handle && !object_at(subject, &(struct object){0}))
        record->saved = save_image(subject);
}

uintptr_t library_of_kernel(const struct call *call)
{
    OWN_WORK;
    CUkernel kernel = (CUkernel)call_subject(call);
    CUlibrary library = NULL;
    if (is_library_kernel(kernel))
        driver.kernel_library(&library, kernel);
    return (uintptr_t)library;
}

void describe_code_origin(const struct call *call, struct call_record *record)
{
    const struct entry_point *entry = call->entry;
    if (is_load(call)) {
        describe_load(call, record);
    } else if (entry->kind == CALL_LINK_IMAGE) {
        loader_snapshot();
        record->image = call_subject(call);
    } else if (names_its_module(call)) {
        record->handle = call_subject(call);
        // cuModuleGetFunction and the like take the name after the module.
        if (call->result == CUDA_ERROR_NO_BINARY_FOR_GPU && entry->subject >= 0 &&
            strcmp(entry->name, "cuLibraryGetModule") != 0)
            record->symbol = (const char *)call->arguments[entry->subject + 1];
    } else if (call->loaded_module && (entry->kind == CALL_USE_KERNEL || entry->traits & KERNEL)) {
        record->handle = library_of_kernel(call);
    }
}

void record_module(struct call *call, struct module_description module, const char *zero_fills,
                   size_t length)
{
    static _Atomic unsigned count;
    unsigned number = ++count;
    bool is_library = !call || !starts_with(call->entry->name, "cuModuleLoad");
    each_zero_fill(variable, zero_fills, length)
    {
        if (variable.managed)
            has_managed_memory = true;
        if (!zero_fill_takes_kernel(variable.bytes, variable.managed, is_library))
            continue;
        WRITE_RECORD(zero_fill, now(), BATCHED, .module = number, .name = variable.name,
                     .bytes = (int64_t)variable.bytes, .managed = variable.managed);
        if (call)
            append_zero_fill(&call->zero_fills, variable);
    }
    if (call) {
        call->id = call->id ?: next_call_id();
        call->loaded_module = true;
        call->foreign_ids += module.record.device_runtime;
        module.record.call = present((int64_t)call->id);
    }
    module.record.id = number;
    module.record.late = !window_is_open();
    write_record(RECORD_module, now(), AT_ONCE, &module.record);
    if (number <= MAX_LOGGED_MODULES)
        log_line("module %u loaded during %s%s", number, call ? call->entry->name : "another call",
                 number == MAX_LOGGED_MODULES ? ". The report has the rest." : "");
}
