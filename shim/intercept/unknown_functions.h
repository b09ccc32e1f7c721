// Driver functions that the call table does not know, such as those of a later CUDA. One may
// launch, queue work or begin a capture, so once it is called the shim stops touching the GPU.
#pragma once

// Gives a stub that notes the first call and then jumps to `target`. Runtimes look every function
// up, so the look-up alone means nothing.
void *watch_unknown_function(const char *name, void *target);

// The function behind such a stub, or NULL.
void *unknown_function_behind(const void *stub);

// Just before such a call.
void stop_following(const char *name);
