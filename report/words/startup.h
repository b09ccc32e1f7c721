#pragma once
// The account of start-up's time, in words.

#include "analysis/startup/account.h"

const char *kind_of_activity(enum activity_kind kind);

// "importing", "waiting for the disk": what all activities of that kind are.
const char *activity_verb(enum activity_kind kind);

// "torch", "NVRTC for cuDNN"; or NULL.
const char *activity_name(const struct activity *activity);

// "importing torch"
const char *activity_text(const struct activity *activity);

// "16 times", "2.1 GiB, 1.1 GiB/s"; or NULL.
const char *cost_detail(const struct cost *cost);

// "serve.py:8", or NULL.
const char *own_line_text(const struct frame *site);

// "python serve.py"
const char *command_label(const struct tree_process *process);

// "python serve.py (pid 42)", "rank 2 (python train.py)"
const char *tree_process_label(const struct tree_process *process);

// "log: listening", "the last GPU work"
const char *ready_text(const struct account *account);

// "Ready in 15.2 s (log: listening)"
const char *ready_headline(const struct account *account);

// Or NULL.
const char *straggler_text(const struct account *account);

const char *last_place_text(const struct last_place *last);

// One frame of a sampled stack.
const char *place_label(const struct place *place);

// A sentence for each thing that the sampler lacked.
text_list account_caveats(const struct account *account);
