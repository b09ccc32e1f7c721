// Who holds memory, in words.
#pragma once

#include "analysis/memory.h"

// "cuDNN" or "the program"; NULL if it is not known.
const char *owner_text(struct owner owner);

// "serve.py:9", or "main" where there are no lines; NULL if it is not known.
const char *line_text(struct owner owner);

// "PyTorch's allocator", "thread stacks", "code of cuBLAS"
const char *share_label(const struct memory_share *share);

// "cudaMalloc", and "cudaMalloc at serve.py:9". NULL if nothing is known of that.
const char *call_behind_share(const struct process *process, const struct memory_share *share);
const char *origin_text(const struct process *process, const struct memory_share *share);

// "4.6 GiB PyTorch's allocator, 414 MiB thread stacks and 3 more"; NULL if it has none.
const char *largest_shares_text(struct memory_account account, size_t most);
