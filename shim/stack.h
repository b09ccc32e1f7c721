// The calling thread's stack, as raw addresses.
#pragma once

#include "trace/encode.h"

// Capturing takes the loader's lock, so it must happen before record_begin.
void capture_stack(struct buffer *stack);

// Moves a captured stack into a record. An empty one adds nothing.
void put_stack(struct buffer *out, struct buffer *stack);

void stack_note_main_started(void);
