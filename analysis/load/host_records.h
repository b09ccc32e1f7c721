// Records of libraries, stacks and what else the process did outside CUDA.
#pragma once

#include "analysis/load/loading.h"

// Says whether the record was one of those.
bool load_host_record(struct loading *loading, const struct record *record);

// NULL if there is no such frame.
struct stack *stack_from(struct loading *loading, int64_t innermost, enum life_stage stage);

// The library that holds an address, as of the records read so far.
struct library *library_at(const struct process *process, uint64_t address);

text_list copy_texts(struct texts texts);
