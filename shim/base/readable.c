#include "shim/base/readable.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "shim/base/rules.h"

enum { SMALLEST_PAGE = 4096, KERNEL_SIGNAL_SET_BYTES = 8, NO_SUCH_ACTION = -1 };

// The kernel reads the new signal mask before it rejects the action, so the error tells whether it
// could. process_vm_readv would say so directly, but sandboxes kill a process for calling that.
static bool page_is_readable(uintptr_t page)
{
    KEEP_ERRNO;
    return syscall(SYS_rt_sigprocmask, NO_SUCH_ACTION, page, NULL, KERNEL_SIGNAL_SET_BYTES) != 0 &&
           errno == EINVAL;
}

// Not memcpy: a sanitizer's would report a stack frame's padding against the program.
__attribute__((no_sanitize("thread"))) static void copy_bytes(char *to, const volatile char *from,
                                                              size_t size)
{
    while (size--)
        *to++ = *from++;
}

bool read_guarded(struct page_cache *cache, void *to, uintptr_t from, size_t size)
{
    if (from < SMALLEST_PAGE || from > UINTPTR_MAX / 2 || size > UINTPTR_MAX / 4)
        return false;
    for (uintptr_t page = from - from % SMALLEST_PAGE; page < from + size; page += SMALLEST_PAGE) {
        uintptr_t *known = &cache->pages[page / SMALLEST_PAGE % COUNT_OF(cache->pages)];
        if (*known != page && !page_is_readable(page))
            return false;
        *known = page;
    }
    copy_bytes(to, (const volatile char *)from, size);
    return true;
}
