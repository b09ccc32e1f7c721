// Notes that the GPU has been given work, cheaply enough for the path of a launch.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "shim/base/base.h"

// Each who wants to know clears a bit of their own.
enum { NEWS_FOR_HOLDERS = 1, NEWS_FOR_WATCHER = 2, NEWS_FOR_WAITER = 4, ALL_NEWS = 7 };
extern _Atomic unsigned work_news;

static inline void note_gpu_work(void)
{
    if (!LIKELY(atomic_load_explicit(&work_news, memory_order_relaxed) == ALL_NEWS))
        work_news = ALL_NEWS;
}

// Whether there has been work since this reader last asked.
static inline bool take_work_news(unsigned reader)
{
    return atomic_load_explicit(&work_news, memory_order_relaxed) & reader &&
           atomic_fetch_and(&work_news, ~reader) & reader;
}

// Launches read no clock, so the end of the work is taken from the wait that follows it, or else
// from the watcher's next look.
uint64_t time_before_wait(void); // 0 unless the next one needs it
void time_work_after_wait(uint64_t began);
void time_unawaited_work(void);

// Writes that time, if it has changed.
void record_work(void);
