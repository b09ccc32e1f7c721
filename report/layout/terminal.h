// All text for a terminal goes through here: it is wrapped, and control codes in it are spelled
// out.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "report/document.h"

#define LINE_WIDTH 80

void print_to(FILE *stream);

// Takes over the document. Several in a row read as one.
void print_document(json_t *document);

// A label and a command to copy, never broken.
void print_command(const char *label, const char *command);
const char *shell_quoted(const char *word);

void show_progress(size_t done, size_t total);

// A message on stderr; `quit` then exits with `status`.
__attribute__((format(printf, 1, 2))) void complain(const char *pattern, ...);
#define quit(status, ...) (complain(__VA_ARGS__), exit(status))
