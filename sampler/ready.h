// Waits for what --ready names, in a process of its own.
#pragma once

#include <regex.h>
#include <sys/types.h>

#include "common/records.h"
#include "sampler/relay.h"

#define READY_HELP "log:REGEX, file:PATH, port:N, cmd:COMMAND or exit"

struct ready_watch {
    bool is_set;
    enum ready_by by;
    const char *condition;
    regex_t pattern;
    uint16_t port;

    pid_t watcher;      // or 0
    int news;           // gives the time once it has come
    struct relay relay; // for a log
};

// Returns what is wrong with it, or NULL.
const char *parse_ready(const char *text, struct ready_watch *watch);

// Before the environment is set for the program. Returns what went wrong, or NULL.
const char *start_ready_watch(struct ready_watch *watch);

// Gives the time on CLOCK_MONOTONIC once, when it has come; else 0.
uint64_t take_ready_time(const struct ready_watch *watch);

// Returns once what the program has written is passed on. Descendants that outlive it can still
// write.
void finish_ready_watch(struct ready_watch *watch);

// Once the command has ended: a file that it made at the last moment is still there.
bool is_ready_after_all(const struct ready_watch *watch);
