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

// A flush waits for any queued kernel that can print, and holds up other threads' calls meanwhile
// (measured with CUPTI 13.0). So once such a module has loaded, a flush needs an idle GPU.
bool cupti_flush_may_wait(void);

// Delivers records. Returns false if it did not, because that might have waited.
enum flush { FLUSH_FINISHED, FLUSH_ALL };
bool cupti_flush(enum flush flush, bool gpu_is_idle);

// Switches records and callbacks off. CUPTI stays attached: cuptiFinalize crashes a program whose
// other threads are in the driver. Says whether it was recording.
bool cupti_stop(void);

// Leaves CUPTI to the program, which is about to call `function`.
void cupti_hand_over(const void *function);

void cupti_reset_in_child(void);
