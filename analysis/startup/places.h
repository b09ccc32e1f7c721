#pragma once
// What a sampled stack says that the program is doing, by the table in analysis/frameworks.def.

#include "analysis/startup/tree.h"

// Fills in the rest of a place from its frame and its caller.
void interpret_place(struct place *place, struct resolver *resolver);

// By the name of its file.
bool is_compiler(const char *program);
