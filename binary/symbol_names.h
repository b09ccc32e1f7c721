// C++ and nvcc symbol names, made readable and stable from one build to the next.
#pragma once

#include <stdbool.h>

// Demangled, without the prefixes and namespaces that nvcc derives from a file's path.
const char *readable_name(const char *symbol);

// A readable name without its return type and parameters, and optionally its template arguments.
const char *without_signature(const char *name);
const char *short_name(const char *name);

// The source file that nvcc encoded in a symbol, or NULL.
const char *source_in_symbol(const char *symbol);

// "/tmp/tmpxft_…_app.cudafe1.cpp" gives "app", and any other name NULL.
const char *nvcc_source_stem(const char *unit_name);
bool is_nvcc_temporary(const char *path);

// A header as it is included ("boost/thread.hpp"), or else its file name.
const char *header_name(const char *path);

// The same, with the package before a bare __init__.py.
const char *telling_name(const char *path);

// With its last slash; empty for a bare name.
const char *folder_of(const char *path);
