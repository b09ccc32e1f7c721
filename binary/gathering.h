// Makes a program of files, with no run.
#pragma once

#include "binary/program.h"

struct gathering_options {
    const char *sysroot;
    bool follows_needed;
};

// Adds the files and what they need to a program that has a resolver, and reads their device code.
// An architecture of 0 becomes the newest that the named files have code for. `missing` gets the
// libraries that were not found. Returns what is wrong with a file, with its name, or NULL.
const char *gather_program(struct program *program, const text_list *paths,
                           const struct gathering_options *options, text_list *missing);
