// Stacks share their outer frames, so they are kept as a tree, and each frame is written once.
#pragma once

#include "common/records.h"

// Gives the id of the frame that `frame->caller` calls at that place, and records it if it is new.
// 0 if memory ran out.
int64_t intern_frame(struct frame_record *frame);
