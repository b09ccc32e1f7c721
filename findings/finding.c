#include "findings/finding.h"

#include <ctype.h>

static const char *id_of(const char *name)
{
    char *id = copy(name);
    for (char *c = id; *c; c++)
        *c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));
    return id;
}

struct finding_type finding_type(enum finding_kind kind)
{
    static const struct finding_type types[] = {
#define X(name, ...) {#name, __VA_ARGS__},
        ALL_FINDINGS(X)
#undef X
    };
    struct finding_type type = types[kind];
    type.id = id_of(type.id);
    return type;
}

enum finding_kind finding_named(const char *name)
{
    enum finding_kind kind = 0;
    while (kind < FINDING_KIND_COUNT && !same_text(id_of(name), finding_type(kind).id))
        kind++;
    return kind;
}

bool can_be_predicted(enum finding_kind kind)
{
    return kind == FINDING_no_code_for_gpu || kind == FINDING_jit ||
           kind == FINDING_header_zero_fill || kind == FINDING_header_data ||
           kind == FINDING_large_stack_frame || kind == FINDING_empty_kernel;
}

bool needs_samples(enum finding_kind kind)
{
    return kind >= FINDING_no_bytecode;
}
