// The other parts of the installation, found relative to this program.
#pragma once

const char *installed_path(const char *relative_to_libdir);

// Quits with `status` if the library is missing, or lies where LD_PRELOAD cannot name it.
const char *shim_path(int status);
