#include "shim/images.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/driver.h"
#include "shim/kernels.h"
#include "shim/loader.h"
#include "shim/log.h"
#include "shim/objects.h"
#include "shim/record.h"
#include "trace/cubin.h"
#include "trace/writer.h"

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

struct code_origin find_code_origin(const struct call *call)
{
    struct code_origin origin = {0};
    const void *subject = (const void *)call_subject(call);
    struct object holder;
    if (is_load(call)) {
        loader_snapshot();
        origin.handle = call->result ? NULL : *(void **)call->arguments[0];
        if (origin.handle && call->entry->kind == CALL_LOAD_IMAGE && !object_at(subject, &holder))
            origin.saved_as = save_image(subject);
    } else if (names_its_module(call)) {
        origin.handle = subject;
    } else if (call->loaded_module &&
               (call->entry->kind == CALL_USE_KERNEL || call->entry->traits & KERNEL)) {
        OWN_WORK;
        CUlibrary library;
        if (is_library_kernel(subject) &&
            driver.kernel_library(&library, (CUkernel)subject) == CUDA_SUCCESS)
            origin.handle = library;
    }
    return origin;
}

void put_code_origin(struct buffer *out, const struct call *call, const struct code_origin *origin)
{
    if (origin->handle)
        put_address(out, "handle", (uintptr_t)origin->handle);
    if (origin->saved_as)
        put_address(out, "saved", origin->saved_as);
    if (is_load(call))
        put_address(out, "caller", (uintptr_t)call->caller);
    if (call->entry->kind == CALL_LOAD_IMAGE)
        put_address(out, "image", call_subject(call));
    // cuModuleGetFunction and the like take the name after the module.
    if (names_its_module(call) && call->result == CUDA_ERROR_NO_BINARY_FOR_GPU &&
        call->entry->subject >= 0 && strcmp(call->entry->name, "cuLibraryGetModule") != 0)
        put_text(out, "symbol", (const char *)call->arguments[call->entry->subject + 1]);
    if (call->entry->kind == CALL_LOAD_FILE)
        put_text(out, "path", (const char *)call_subject(call));
}

static struct buffer *begin_module(const struct call *call)
{
    struct buffer *out = record_begin(RECORD_module, now());
    if (call)
        put_int(out, "call", (int64_t)call->id);
    return out;
}

static void end_module(struct call *call, bool launches_from_device)
{
    static _Atomic unsigned count;
    record_end(AT_ONCE);
    if (call) {
        call->loaded_module = true;
        call->foreign_ids += launches_from_device;
    }
    unsigned number = ++count;
    if (number <= MAX_LOGGED_MODULES)
        log_line("module %u loaded during %s%s", number, call ? call->entry->name : "another call",
                 number == MAX_LOGGED_MODULES ? ". The report has the rest." : "");
}

struct cubin_summary record_module(const void *cubin, size_t size)
{
    OWN_WORK;
    struct cubin_summary summary = put_cubin(begin_module(self.call), cubin, size);
    end_module(self.call, summary.launches_from_device);
    return summary;
}

void record_observed_module(struct call *call, const char *members, bool launches_from_device)
{
    struct buffer *out = begin_module(call);
    buffer_append(out, ",", 1);
    buffer_append(out, members, strlen(members));
    end_module(call, launches_from_device);
}
