// The internal launches that the rules expect of a call. The count confirms them, or does not.
#pragma once

#include "common/internal_kernels.h"
#include "shim/cuda/call.h"

struct expected_launch {
    struct expected_launch *next;
    struct predicted_launch launch; // with no geometry after the window
    uint64_t count;
    const char *call;  // the memset or copy, or NULL for a zero-fill
    char variable[64]; // the end of its name
};

// `launches` counts them all, even where memory for the list ran out.
struct expected_list {
    struct expected_launch *first, *last;
    uint64_t launches, listed;
};

static inline void join_expected(struct expected_list *list, struct expected_list more)
{
    if (more.first) {
        *(list->last ? &list->last->next : &list->first) = more.first;
        list->last = more.last;
    }
    list->launches += more.launches;
    list->listed += more.listed;
}

// Call one of these two as each call returns. The first sets the call's `operation` and `site`.
struct expected_list expect_in_window(struct call *call);
// Gives false for a memset or copy that no rule covers.
bool expect_late(struct call *call);

// Records and gives the totals of the late calls since the last time.
struct expected_list take_late_expectations(int device);

void release_expected(struct expected_list list);
