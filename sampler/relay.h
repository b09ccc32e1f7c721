// Passes the program's stdout and stderr on, and looks for a line in them. Where they were a
// terminal the program gets one too, and where they were one file they stay one, and so in order.
#pragma once

#include <regex.h>
#include <stdbool.h>

struct relay {
    int count;
    struct channel {
        int written, read; // the program's end, and the relay's
        int target;        // where it would have written
    } channels[2];
    bool is_shared;  // the first channel is for both
    int requests[2]; // the parent asks there whether all has been passed on
};

// False with errno set.
bool open_relay(struct relay *relay);

// In a process of its own. Returns once nobody can write any more. `on_match` is called once.
void run_relay(struct relay *relay, const regex_t *pattern, void (*on_match)(void *data),
               void *data);

// In the program's process before it starts, and in its parent after that. Each takes a zeroed
// relay.
void write_into_relay(const struct relay *relay);
void leave_relay(struct relay *relay);

// Returns once what has been written so far is passed on.
void wait_for_relay(const struct relay *relay);
