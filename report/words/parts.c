#include "report/words/parts.h"

#include <stdlib.h>

#include "common/results.h"
#include "report/words/ledgers.h"

static const char *memory_text(const char *name)
{
    for (enum ledger_item item = NO_ITEM + 1; item < ITEM_COUNT; item++)
        if (same_text(name, item_names[item]))
            return row_label(&(struct ledger_row){item});
    return name;
}

const char *part_text(struct part part)
{
    part.name = same_text(part.name, IN_THE_PROGRAM) ? "the program" : part.name;
    static const char *const patterns[] = {
        [PART_other] = "%s",
        [PART_zero_fill] = "zero-fill of %s",
        [PART_transfers] = "the program's memsets and copies",
        [PART_unexplained] = "unexplained",
        [PART_late] = "after the window",
        [PART_kernel] = "%s",
        [PART_unnamed_kernel] = "(unnamed kernel)",
        [PART_finding] = "%s",
        [PART_file] = "%s",
        [PART_module_with] = "the module with %s",
        [PART_made_at_run_time] = "a module made at run time",
        [PART_unnamed_module] = "an unnamed module",
        [PART_unknown_module] = "an unknown module",
        [PART_header] = "from %s",
        [PART_inferred_header] = "from %s (inferred)",
        [PART_call] = "%s",
        [PART_call_in_constructor] = "%s",
        [PART_memory] = "%s",
        [PART_dlopen] = "dlopen",
        [PART_needed] = "needed",
        [PART_preload] = "LD_PRELOAD",
        [PART_program] = "the program",
    };
    if (part.kind == PART_instance)
        return part.place ?: "?";
    if (part.kind == PART_failure)
        return format("%s failed: %s (%s)", part.name ?: "?",
                      result_meaning(strtol(part.place ?: "0", NULL, 10)), part.place ?: "?");
    const char *name = part.kind == PART_memory ? memory_text(part.name) : part.name;
    const char *text =
        join(format(patterns[part.kind], name ?: "?"), part.kind == PART_needed ? " by " : " in ",
             same_text(part.place, IN_THE_PROGRAM) ? "the program" : part.place);
    return join(text, ", ", part.kind == PART_call_in_constructor ? "in a constructor" : NULL);
}

const char *image_name(const struct image *image)
{
    return part_text(image_part(image));
}

const char *how_loaded(const struct process *process, const struct library *library)
{
    struct part arrival = arrival_part(process, library);
    return arrival.kind == PART_other ? NULL : part_text(arrival);
}

const char *evidence_text(enum header_evidence evidence)
{
    static const char *const texts[] = {"observed", "from the depfile",
                                        "inferred from #include lines", "inferred from names"};
    return texts[evidence];
}
