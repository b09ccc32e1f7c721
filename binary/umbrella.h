// Finds the #include in a source file that brings in some deeper header. A header such as
// boost/thread.hpp holds no code, so debug information never names it.
#pragma once

#include "binary/binary.h"

// It follows #include lines without evaluating #if. A depfile says which files were really read;
// without one the debug information hints at that, and the answer is inferred.
json_t *find_umbrella(struct binary *binary, const char *source, const char *header,
                      const text_list *depfile);
