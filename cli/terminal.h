// All text for people goes through here: it is wrapped, and control codes in it are spelled out.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "util/pool.h"

#define LINE_WIDTH 80

enum style { PLAIN, BOLD, DIM, YELLOW, RED, GREEN };

void print_to(FILE *stream);

// One line, wrapped with a hanging indent.
__attribute__((format(printf, 2, 3))) void styled(enum style style, const char *pattern, ...);
#define line(...) styled(PLAIN, __VA_ARGS__)

// Starts a new paragraph, unless nothing has been printed or one has just been started.
void paragraph(void);

// A label and a command to copy, never broken.
void print_command(const char *label, const char *command);
const char *shell_quoted(const char *word);

// `text` padded on the right, or on the left, to a number of columns.
const char *left(const char *text, int width);
const char *right(const char *text, int width);

// At most `width` columns, with … for the middle.
const char *shortened(const char *text, int width);

void show_progress(size_t done, size_t total);

// A message on stderr; `quit` then exits with `status`.
__attribute__((format(printf, 1, 2))) void complain(const char *pattern, ...);
#define quit(status, ...) (complain(__VA_ARGS__), exit(status))
