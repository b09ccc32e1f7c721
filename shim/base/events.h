// Lets a lower layer tell higher ones of an event without knowing them. The linker gathers the
// listeners, in link order, so they work before any constructor has run.
//
//   before_fork, forked_parent, forked_child   as for pthread_atfork; the child's locks are free
//   library_mapped                             under the loader's lock, with its struct object
//   libraries_changed                          the same lock; one was loaded or unloaded
//   totals_wanted                              the process is about to end or be replaced
#pragma once

#include "shim/base/rules.h"

typedef void listener(const void *subject);

// Begins a listener's definition. A file can have one for each event.
#define ON(event)                                                                                  \
    static listener hear_##event;                                                                  \
    static listener *event##_listener __attribute__((used, section("on_" #event))) = hear_##event; \
    static void hear_##event(const void *subject __attribute__((unused)))

#define ANNOUNCE(event, subject)                                                                 \
    do {                                                                                         \
        extern listener *__start_on_##event[] HIDDEN_SYMBOL, *__stop_on_##event[] HIDDEN_SYMBOL; \
        for (listener **next = __start_on_##event; next < __stop_on_##event; next++)             \
            (*next)(subject);                                                                    \
    } while (0)
