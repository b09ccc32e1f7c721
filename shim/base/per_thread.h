// State that each thread has for itself, and that other threads can still walk over. When a thread
// ends, a new one takes its state over, so the list never outgrows the threads that ran at once.
#pragma once

#include <pthread.h>

#include "shim/base/rules.h"

// The first member of such a state.
struct per_thread {
    void *next;
    _Atomic int tid; // 0 once the thread has ended
    void *holder;    // the thread's own pointer to it
};

struct per_thread_list {
    size_t size;
    void *_Atomic first;
    _Atomic unsigned key_plus_one;
};

// Gives the calling thread a state, and sets the pointer at `holder` to it until the thread ends.
// NULL if memory ran out.
void *adopt_state(struct per_thread_list *list, void *holder);

#define each_state(type, state, list) \
    for (type *state = (list).first; state; state = state->link.next)
