// The small CUDA program that `ctxtrace doctor` traces.
#pragma once

// Creates a context, and makes a memset or copy for each of the rules that name internal launches.
// Returns the exit status.
int run_trial(void);
