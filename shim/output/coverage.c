#include "shim/output/coverage.h"

#include "shim/output/trace.h"

// What a child's own trace lacks too. It cannot use CUDA if its parent has.
enum { INHERITED_KINDS = EVIDENCE(LIBRARIES) | EVIDENCE(VARIABLES) | EVIDENCE(DRIVER_USE) };

static _Atomic unsigned ended;

void end_coverage(unsigned kinds, struct reason why)
{
    unsigned fresh = kinds & ~ended ? kinds & ~atomic_fetch_or(&ended, kinds) : 0;
    for (enum evidence kind = 0; kind < evidence_count; kind++) {
        bool is_last = fresh >> kind == 1;
        bool inherited = INHERITED_KINDS >> kind & 1 || !driver_has_started;
        if (fresh >> kind & 1)
            WRITE_RECORD(coverage_end, now(),
                         (is_last ? AT_ONCE : BATCHED) | (inherited ? INHERITED : 0),
                         .evidence = kind, .why = why);
    }
}

bool within_budget(_Atomic unsigned *used, unsigned budget, unsigned kinds)
{
    if (*used < budget && ++*used <= budget)
        return true;
    records_left_out++;
    if (kinds & ~ended)
        end_coverage(kinds, BECAUSE(TOO_MANY, NUMBER_AS_DETAIL(budget)));
    return false;
}

void record_source(enum source_name name, bool working, struct reason why)
{
    WRITE_RECORD(source, now(), AT_ONCE, .name = name, .working = working, .why = why);
}
