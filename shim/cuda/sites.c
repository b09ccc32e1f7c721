#include "shim/cuda/sites.h"

#include <pthread.h>

#include "shim/base/arena.h"
#include "shim/base/events.h"
#include "shim/base/objects.h"
#include "shim/base/own_work.h"
#include "shim/base/readable.h"
#include "shim/host/loader.h"
#include "shim/stacks/python_frames.h"

enum { BUCKETS = 1024, MOST_SITES = 4096, INNER_FRAMES = 48, DEEPEST_OWN_STACK = 1 << 20 };

struct site {
    struct site *next;
    uintptr_t bottom; // where the stack had come to
    bool is_whole, is_in_python;
    uint64_t python_lines, unloads;
    int64_t stack;
    size_t count;
    struct return_slot slots[];
};

static struct site *_Atomic buckets[BUCKETS];
static _Atomic unsigned site_count;
static _Atomic uint64_t unloads;

// After an unload an address may lie in another library.
ON(libraries_changed)
{
    unloads = ((const struct object *)subject)->unloads;
}

// NOLINTNEXTLINE(*reserved-identifier): glibc's
extern void *__libc_stack_end;

// The end of the memory above `bottom` that is surely there, or 0 on a coroutine's stack. A
// thread's descriptor lies just above its stack.
static uintptr_t end_of_own_stack(uintptr_t bottom)
{
    if ((uintptr_t)__libc_stack_end - bottom < DEEPEST_OWN_STACK)
        return (uintptr_t)__libc_stack_end;
    return pthread_self() - bottom < DEEPEST_OWN_STACK ? pthread_self() : 0;
}

__attribute__((no_sanitize("thread"))) static bool slots_are_as_before(const struct site *site)
{
    struct page_cache pages = {0};
    uintptr_t end = end_of_own_stack(site->bottom);
    for (const struct return_slot *slot = site->slots; slot < site->slots + site->count; slot++) {
        uintptr_t content = 0;
        if (slot->address < end)
            content = *(const uintptr_t *)slot->address;
        else
            read_guarded(&pages, &content, slot->address, sizeof content);
        if (content != slot->content)
            return false;
    }
    return true;
}

static void remember(struct site *_Atomic *bucket, struct site site, const struct buffer *slots)
{
    struct site *kept = slots->failed ? NULL : allocate(sizeof site + slots->length);
    if (!kept)
        return;
    *kept = site;
    for (size_t i = 0; i < slots->length / sizeof *kept->slots; i++) {
        const struct return_slot *slot = (const struct return_slot *)slots->data + i;
        if (slot->address > site.bottom) // the others are gone when this function returns
            kept->slots[kept->count++] = *slot;
    }
    kept->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &kept->next, kept))
        continue;
}

static int64_t unwind_site(struct site *_Atomic *bucket, uintptr_t bottom, bool whole)
{
    bool has_room = site_count < MOST_SITES;
    if (!has_room && !whole)
        return 0;
    KEEP_ERRNO;
    OWN_WORK;
    struct capture capture = {.most_frames = whole ? 0 : INNER_FRAMES, .without_python = !whole};
    loader_snapshot();
    struct site site = {NULL, bottom, whole, .unloads = unloads};
    site.stack = capture_stack_as(&capture).innermost;
    site.is_in_python = capture.found_python;
    site.python_lines = site.is_in_python ? hash_python_lines() : 0;
    if (has_room && ++site_count)
        remember(bucket, site, &capture.slots);
    buffer_free(&capture.slots);
    return site.stack;
}

static __attribute__((noinline)) int64_t find_site(bool whole)
{
    uintptr_t bottom = (uintptr_t)__builtin_frame_address(0);
    struct site *_Atomic *bucket = &buckets[(bottom * 0x9E3779B97F4A7C15 >> 40) % BUCKETS];
    uint64_t python_lines = 0;
    for (const struct site *site = *bucket; site; site = site->next) {
        if (site->bottom != bottom || site->is_whole != whole || site->unloads != unloads)
            continue;
        if (site->is_in_python && !python_lines)
            python_lines = hash_python_lines();
        if ((!site->is_in_python || site->python_lines == python_lines) &&
            slots_are_as_before(site))
            return site->stack;
    }
    int64_t stack = unwind_site(bucket, bottom, whole);
    __asm__ volatile("" ::: "memory"); // a tail call would put other frames above `bottom`
    return stack;
}

int64_t native_site(void)
{
    return find_site(false);
}

int64_t whole_site(void)
{
    return find_site(true);
}
