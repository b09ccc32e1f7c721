// Ends the command and its descendants for --stop: with SIGTERM, and after a while with SIGKILL.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/pool.h"

#define STOPPING_INTERVAL_NS 10000000

struct stopping {
    const char *folder;
    uint64_t ready_at; // 0 until it has begun
    bool has_signalled;
    LIST(int) pids; // that were signalled
};

void begin_stopping(struct stopping *stopping);

// Sends the signal that is due. False if it has not begun, or all have ended.
bool go_on_stopping(struct stopping *stopping);

// Tells the traces of those that were signalled why they end there.
void note_stopped(const struct stopping *stopping);
