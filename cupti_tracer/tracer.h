// The CUPTI subscriber. The shim calls these with its maintenance lock held.
#pragma once

#include <stdbool.h>

enum cupti_outcome { CUPTI_STARTED, CUPTI_UNAVAILABLE, CUPTI_HELD_BY_OTHERS };

// Before cuInit: subscribing takes milliseconds, which pass unnoticed while the driver starts.
// cupti_start or cupti_abandon must follow.
void cupti_prepare(void);
void cupti_abandon(void);

// After cuInit. Records in the trace whether it started, or why not.
enum cupti_outcome cupti_start(void);
bool cupti_is_recording(void);

// Delivers finished records; with `unfinished_too`, also those of kernels that still run.
void cupti_flush(bool unfinished_too);

// Stops recording, which is safe at any time. Says whether CUPTI is still attached.
bool cupti_stop(void);

// Removes CUPTI's hooks from the driver. It waits for all kernels, so the GPU must be idle.
void cupti_detach(void);

// Leaves a stopped CUPTI attached, for the program.
void cupti_hand_over(void);

void cupti_reset_in_child(void);
