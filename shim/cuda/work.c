#include "shim/cuda/work.h"

#include "shim/base/clock.h"
#include "shim/base/events.h"
#include "shim/output/trace.h"

_Atomic unsigned work_news;
static _Atomic uint64_t last_end, recorded_end;
static _Atomic bool was_awaited;

uint64_t time_before_wait(void)
{
    unsigned news = atomic_load_explicit(&work_news, memory_order_relaxed);
    return (news & (NEWS_FOR_WAITER | NEWS_FOR_WATCHER)) == NEWS_FOR_WAITER ? now() : 0;
}

void time_work_after_wait(uint64_t began)
{
    // A wait that returns at once, long after the watcher's look, was for work that had ended.
    enum { AT_ONCE_NS = 5000000 };
    bool has_new_work = take_work_news(NEWS_FOR_WATCHER);
    if (!take_work_news(NEWS_FOR_WAITER) || (began && !has_new_work && now() - began < AT_ONCE_NS))
        return;
    atomic_store_explicit(&last_end, now(), memory_order_relaxed);
    atomic_store_explicit(&was_awaited, true, memory_order_relaxed);
}

void time_unawaited_work(void)
{
    if (!take_work_news(NEWS_FOR_WATCHER))
        return;
    last_end = now();
    was_awaited = false;
}

void record_work(void)
{
    time_unawaited_work();
    uint64_t end = last_end;
    if (atomic_exchange(&recorded_end, end) != end)
        WRITE_RECORD(work, end, BATCHED, .awaited = was_awaited);
}

ON(totals_wanted)
{
    record_work();
}

ON(forked_child)
{
    work_news = 0;
    last_end = 0;
    recorded_end = 0;
}
