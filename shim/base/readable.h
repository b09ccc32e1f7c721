// Reads memory through pointers that may be wrong: a bad one gives false, never a crash.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Remembers the last pages that were readable. Start with a zeroed one, and keep it for one walk.
struct page_cache {
    uintptr_t pages[8];
};

bool read_guarded(struct page_cache *cache, void *to, uintptr_t from, size_t size);
