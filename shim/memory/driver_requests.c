// Numbers and layouts are from NVIDIA's open-gpu-kernel-modules (nv_escape.h, nvos.h,
// g_allclasses.h), where they are the same from release 525 to 595.
#include "shim/memory/driver_requests.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "shim/base/objects.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

enum { MAGIC = 'F', RM_FREE = 0x29, RM_ALLOC = 0x2B, RM_VID_HEAP_CONTROL = 0x4A };
enum { CLASS_SYSTEM_MEMORY = 0x3E, CLASS_VIDEO_MEMORY = 0x40 };
enum { MAX_ROWS = 96, MAX_SIZES = 256, KNOWN_ALLOCATIONS = 1024 };

// NVOS21_PARAMETERS, which NVOS64_PARAMETERS and, up to `object`, NVOS00_PARAMETERS begin like.
struct allocation {
    uint32_t root, parent, object, class;
    const struct memory_parameters {
        uint32_t unused_a[12];
        uint64_t unused_b[2], size, unused_c[2], limit;
    } * parameters;
    uint32_t rest[6];
};
enum { SHORT_FORM = 32, SHORT_STATUS = 1, LONG_FORM = 48, LONG_STATUS = 4, FREE_FORM = 16 };

struct itemised {
    struct itemised *next;
    unsigned row_count, size_count;
    struct row {
        uint32_t request, class;
        uint64_t count, nanoseconds;
    } rows[MAX_ROWS];
    uint64_t sizes[MAX_SIZES];
};

DEFINE_LOCK(tables_lock, RANK_REQUESTS);
static struct itemised *spare;
static struct {
    uint32_t object;
    uint64_t size;
} allocations[KNOWN_ALLOCATIONS];

void itemise_requests(struct call *call)
{
    HOLD(&tables_lock);
    call->itemised = spare ?: allocate(sizeof *call->itemised);
    spare = spare ? spare->next : NULL;
    if (call->itemised)
        call->itemised->row_count = call->itemised->size_count = 0;
}

static void add_time(struct itemised *itemised, uint32_t request, uint32_t class,
                     uint64_t nanoseconds)
{
    unsigned i = 0;
    while (i < itemised->row_count &&
           (itemised->rows[i].request != request || itemised->rows[i].class != class))
        i++;
    if (i == MAX_ROWS) { // the last row becomes that of all the rest
        i--;
        itemised->rows[i].request = OTHER_REQUESTS;
        itemised->rows[i].class = 0;
    }
    if (i == itemised->row_count)
        itemised->rows[itemised->row_count++] = (struct row){request, class};
    itemised->rows[i].count++;
    itemised->rows[i].nanoseconds += nanoseconds;
}

static void note_memory(struct call *call, const struct allocation *allocation)
{
    // The module sets `limit` from the size, so a layout that has changed shows here.
    uint64_t size = allocation->parameters->size;
    if (!size || allocation->parameters->limit >= size ||
        allocation->parameters->limit < size - (size < 2 << 20 ? size : 2 << 20)) {
        call->memory_unread = true;
    } else if (allocation->class == CLASS_SYSTEM_MEMORY) {
        call->host_bytes += (int64_t)size;
    } else {
        HOLD(&tables_lock);
        call->gpu_bytes += (int64_t)size;
        allocations[allocation->object % KNOWN_ALLOCATIONS].object = allocation->object;
        allocations[allocation->object % KNOWN_ALLOCATIONS].size = size;
        if (call->itemised && call->itemised->size_count < MAX_SIZES)
            call->itemised->sizes[call->itemised->size_count++] = size;
    }
}

static void note_free(struct call *call, uint32_t object)
{
    HOLD(&tables_lock);
    __typeof__(&*allocations) known = &allocations[object % KNOWN_ALLOCATIONS];
    if (known->object != object || !known->size)
        return;
    call->gpu_bytes -= (int64_t)known->size;
    for (unsigned i = call->itemised ? call->itemised->size_count : 0; i--;) {
        if (call->itemised->sizes[i] == known->size) {
            call->itemised->sizes[i] = call->itemised->sizes[--call->itemised->size_count];
            break;
        }
    }
    known->size = 0;
}

// Returns the class that was allocated, or 0.
static uint32_t read_request(struct call *call, unsigned long request,
                             const struct allocation *allocation)
{
    unsigned number = _IOC_NR(request), size = _IOC_SIZE(request);
    if (number == RM_FREE && size == FREE_FORM)
        note_free(call, allocation->object);
    if (number == RM_VID_HEAP_CONTROL ||
        (number == RM_ALLOC && size != SHORT_FORM && size != LONG_FORM))
        call->memory_unread = true;
    if (number != RM_ALLOC || (size != SHORT_FORM && size != LONG_FORM))
        return 0;
    bool is_memory =
        allocation->class == CLASS_VIDEO_MEMORY || allocation->class == CLASS_SYSTEM_MEMORY;
    if (is_memory && allocation->parameters &&
        !allocation->rest[size == SHORT_FORM ? SHORT_STATUS : LONG_STATUS])
        note_memory(call, allocation);
    return allocation->class;
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    struct call *call = self.own ? NULL : self.call;
    if (!call)
        return NEXT(ioctl)(fd, request, argument);

    uint64_t start = now();
    int result = NEXT(ioctl)(fd, request, argument);
    KEEP_ERRNO;
    uint64_t nanoseconds = now() - start;
    bool to_resource_manager = _IOC_TYPE(request) == MAGIC;
    uint32_t class =
        to_resource_manager && result == 0 && argument ? read_request(call, request, argument) : 0;
    if (call->itemised)
        add_time(call->itemised, to_resource_manager ? request & 0xFFFF : request, class,
                 nanoseconds);
    return result;
}

static int open_file(int folder, const char *path, int flags, va_list arguments,
                     int (*open_at)(int, const char *, int, ...),
                     int (*open_plain)(const char *, int, ...))
{
    static _Atomic unsigned failures;
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, int) : 0;
    bool watched =
        self.call && self.call->itemised && !self.own && path && starts_with(path, "/dev/nvidia");
    uint64_t start = watched ? now() : 0;
    // NOLINTNEXTLINE(*CallAndMessage): glibc defines each of them
    int fd = open_plain ? open_plain(path, flags, mode) : open_at(folder, path, flags, mode);
    if (!watched)
        return fd;
    KEEP_ERRNO;
    add_time(self.call->itemised, OPEN_REQUEST, 0, now() - start);
    if (fd < 0 && within_budget(&failures, 32, 0))
        WRITE_RECORD(open_failed, start, AT_ONCE, .path = path, .error = saved_errno);
    return fd;
}

#define OPEN_WRAPPER(symbol, folder, open_at, open_plain, ...)                   \
    EXPORT int wrapped_##symbol(__VA_ARGS__, ...) __asm__(#symbol);              \
    EXPORT int wrapped_##symbol(__VA_ARGS__, ...)                                \
    {                                                                            \
        va_list arguments;                                                       \
        va_start(arguments, flags);                                              \
        int fd = open_file(folder, path, flags, arguments, open_at, open_plain); \
        va_end(arguments);                                                       \
        return fd;                                                               \
    }

OPEN_WRAPPER(open, 0, NULL, NEXT(open), const char *path, int flags)
OPEN_WRAPPER(open64, 0, NULL, NEXT(open64), const char *path, int flags)
OPEN_WRAPPER(openat, folder, NEXT(openat), NULL, int folder, const char *path, int flags)
OPEN_WRAPPER(openat64, folder, NEXT(openat64), NULL, int folder, const char *path, int flags)

void record_requests(struct call *call)
{
    struct itemised *itemised = call->itemised;
    if (!itemised)
        return;
    for (const struct row *row = itemised->rows; row < itemised->rows + itemised->row_count; row++)
        WRITE_RECORD(requests, call->end, BATCHED, .call = (int64_t)call->id,
                     .request = row->request, .class = row->class, .count = (int64_t)row->count,
                     .ns = (int64_t)row->nanoseconds);
    for (unsigned i = 0; i < itemised->size_count; i++)
        WRITE_RECORD(allocation, call->end, BATCHED, .call = (int64_t)call->id,
                     .device = present(call->device), .bytes = (int64_t)itemised->sizes[i]);
    trace_flush();

    HOLD(&tables_lock);
    itemised->next = spare;
    spare = itemised;
    call->itemised = NULL;
}

ON(forked_child)
{
    spare = NULL;
}
