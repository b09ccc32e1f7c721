// The words of the command line that a trace may hold. Any value may be a secret, so it keeps only
// the program, the script or module that an interpreter runs, and the names of long options.
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

// Appends each word and a NUL. "…" stands for words that were left out.
// Call it before main: a program may write its title over its arguments.
void read_command_line(struct buffer *words, bool keep_all);

// The same for another process, from the content of its cmdline file. `title_stand_in` is the
// program's name if the first word may hold more than that.
void filter_command_line(struct buffer *words, const char *all, size_t length,
                         const char *title_stand_in, bool keep_all);
