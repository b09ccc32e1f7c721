// Memory that is never freed.
#pragma once

#include <stddef.h>

// Zeroed, or NULL.
void *allocate(size_t size);
const char *copy_text(const char *text);
