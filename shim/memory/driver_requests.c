// Numbers and layouts are from NVIDIA's open-gpu-kernel-modules (nv_escape.h, nvos.h,
// g_allclasses.h), where they are the same from release 525 to 595.
#include "shim/memory/driver_requests.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "shim/base/objects.h"
#include "shim/memory/holders.h"
#include "shim/memory/uses.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

enum {
    MAGIC = 'F',
    RM_ALLOC_MEMORY = 0x27,
    RM_FREE = 0x29,
    RM_ALLOC = 0x2B,
    RM_VID_HEAP_CONTROL = 0x4A
};
enum { CLASS_SYSTEM_MEMORY = 0x3E, CLASS_VIDEO_MEMORY = 0x40, CLASS_PROGRAMS_MEMORY = 0x71 };
enum { MAX_ROWS = 96 };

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

// NVOS02_PARAMETERS and a descriptor. It pins the program's own pages.
struct pinning {
    uint32_t root, parent, object, class;
    uint64_t unused[2], limit;
    uint32_t status, padding, fd;
};

struct itemised {
    struct itemised *next;
    unsigned row_count;
    struct row {
        uint32_t request, class;
        uint64_t count, nanoseconds;
    } rows[MAX_ROWS];
};

DEFINE_LOCK(tables_lock, RANK_REQUESTS);
static struct itemised *spare;

void itemise_requests(struct call *call)
{
    HOLD(&tables_lock);
    call->itemised = spare ?: allocate(sizeof *call->itemised);
    spare = spare ? spare->next : NULL;
    if (call->itemised)
        call->itemised->row_count = 0;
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

static uint64_t key_of(uint32_t client, uint32_t object)
{
    return (uint64_t)client << 32 | object;
}

static void note_unreadable(void)
{
    end_coverage(EVIDENCE(MEMORY), BECAUSE(UNREADABLE_REQUEST));
}

static void read_allocation(const struct allocation *allocation, unsigned form)
{
    enum { LARGEST_ROUNDING = 2 << 20 };
    bool is_on_gpu = allocation->class == CLASS_VIDEO_MEMORY;
    if ((!is_on_gpu && allocation->class != CLASS_SYSTEM_MEMORY) || !allocation->parameters ||
        allocation->rest[form == SHORT_FORM ? SHORT_STATUS : LONG_STATUS])
        return;
    // The module sets `limit` from the size, so a layout that has changed shows here.
    uint64_t size = allocation->parameters->size, limit = allocation->parameters->limit;
    if (limit >= size || size - limit > LARGEST_ROUNDING)
        note_unreadable();
    else
        note_driver_allocation(key_of(allocation->root, allocation->object),
                               key_of(allocation->root, allocation->parent),
                               is_on_gpu ? MEMORY_GPU : MEMORY_PINNED, size);
}

static void read_pinning(const struct pinning *pinning)
{
    if (pinning->status ||
        (pinning->class != CLASS_PROGRAMS_MEMORY && pinning->class != CLASS_SYSTEM_MEMORY &&
         pinning->class != CLASS_VIDEO_MEMORY))
        return;
    note_driver_allocation(
        key_of(pinning->root, pinning->object), key_of(pinning->root, pinning->parent),
        pinning->class == CLASS_VIDEO_MEMORY ? MEMORY_GPU : MEMORY_PINNED, pinning->limit + 1);
}

static void read_free(const struct allocation *freed)
{
    if (freed->class) // here that is the status
        return;
    if (freed->object == freed->root)
        note_client_freed(freed->root);
    else
        note_driver_free(key_of(freed->root, freed->object));
}

// Returns the class that was allocated, or 0.
static uint32_t read_request(unsigned long request, const void *argument)
{
    unsigned number = _IOC_NR(request), size = _IOC_SIZE(request);
    if (number == RM_ALLOC && (size == SHORT_FORM || size == LONG_FORM)) {
        read_allocation(argument, size);
        return ((const struct allocation *)argument)->class;
    }
    if (number == RM_FREE && size == FREE_FORM)
        read_free(argument);
    else if (number == RM_ALLOC_MEMORY && size == sizeof(struct pinning))
        read_pinning(argument);
    else if (number == RM_ALLOC || number == RM_FREE || number == RM_ALLOC_MEMORY ||
             number == RM_VID_HEAP_CONTROL)
        note_unreadable();
    return 0;
}

static bool is_to_resource_manager(unsigned long request)
{
    return _IOC_TYPE(request) == MAGIC && _IOC_DIR(request) == (_IOC_READ | _IOC_WRITE);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    struct itemised *itemised = self.call && !self.own ? self.call->itemised : NULL;
    if ((!itemised && !is_to_resource_manager(request)) || shim_is_off)
        return NEXT(ioctl)(fd, request, argument);
    uint64_t start = itemised ? now() : 0;
    int result = NEXT(ioctl)(fd, request, argument);
    KEEP_ERRNO;
    uint64_t nanoseconds = itemised ? now() - start : 0;
    uint32_t class = is_to_resource_manager(request) && result == 0 && argument
                         ? read_request(request, argument)
                         : 0;
    if (itemised)
        add_time(itemised, is_to_resource_manager(request) ? request & 0xFFFF : request, class,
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
