// The NVIDIA driver that a program started here would get.
#pragma once

#include <stdbool.h>

struct installed_driver {
    void *library; // NULL if there is none
    bool works;    // false for none, and for the toolkit's stub
};

// Loads it, and does not start CUDA.
struct installed_driver probe_driver(void);
