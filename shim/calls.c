#include "shim/calls.h"

#include "trace/text.h"

enum {
#define X(kind, class, traits) TRAITS_OF_##kind = (traits),
    CALL_KINDS(X)
#undef X
};

const enum call_class call_classes[] = {
#define X(kind, class, traits) CLASS_##class,
    CALL_KINDS(X)
#undef X
};

const struct entry_point entry_points[] = {
#define CALL(name, symbol, since, kind, stream, subject, per_thread) \
    {#name,           #symbol,     NULL,                             \
     since,           CALL_##kind, stream,                           \
     subject,         per_thread,  sizeof #name - 1,                 \
     TRAITS_OF_##kind},
#define LIBRARY_CALL(symbol, label, version, kind)      \
    {#symbol,     #symbol,     version, 0, CALL_##kind, \
     NO_ARGUMENT, NO_ARGUMENT, false,   0, TRAITS_OF_##kind},
#include "shim/calls.def"
};

const unsigned entry_point_count = COUNT_OF(entry_points);
