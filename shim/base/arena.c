#include "shim/base/arena.h"

#include <sys/mman.h>

#include "shim/base/events.h"
#include "shim/base/locks.h"

enum { CHUNK = 256 << 10, CACHE_LINE = 64 }; // threads' counters must not share a line

DEFINE_LOCK(arena_lock, RANK_ARENA);
static char first_chunk[32 << 10] __attribute__((aligned(CACHE_LINE)));
static char *arena = first_chunk;
static size_t arena_left = sizeof first_chunk;

void *allocate(size_t size)
{
    size = (size + CACHE_LINE - 1) & ~(size_t)(CACHE_LINE - 1);
    HOLD(&arena_lock);
    if (size > arena_left) {
        size_t chunk_size = size > CHUNK ? size : CHUNK;
        char *chunk =
            mmap(NULL, chunk_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (chunk == MAP_FAILED)
            return NULL;
        arena = chunk;
        arena_left = chunk_size;
    }
    arena += size;
    arena_left -= size;
    return arena - size;
}

const char *copy_text(const char *text)
{
    char *copy = text ? allocate(strlen(text) + 1) : NULL;
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

ON(forked_child)
{
    arena_left = 0; // another thread may have been halfway through allocate
}
