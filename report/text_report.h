// The report in a terminal: on each process of a small run, or on a job as a whole.
#pragma once

#include "analysis/walk.h"

enum view {
    VIEW_SUMMARY = 1,
    VIEW_LAUNCHES = 2,
    VIEW_LIBRARIES = 4,
    VIEW_MODULES = 8,
    VIEW_HEADERS = 16,
    VIEW_LEDGER = 32,
    VIEW_MEMORY = 64,
    VIEW_TIME = 128,
    ALL_VIEWS = 255
};

// Returns the number of processes that it found.
size_t print_report(struct walk *walk, unsigned views);
