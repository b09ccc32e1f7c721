// Sizes shared with entry.S, where each stub loads the number of its slot.
#pragma once

#define MAX_ARGUMENTS 11
#define LOOKUP_SLOTS 768
#define EXPORT_SLOTS 384
#define UNKNOWN_SLOTS 256
#define STUB_SIZE 16
