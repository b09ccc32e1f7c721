// A header puts the same tables into every source file that includes it.
#include "findings/finding.h"

enum { WORTH_TELLING = 256 << 10 };

static void find_in_library(const struct process *process, const struct library *library,
                            finding_list *findings)
{
    struct map by_header = {0};
    finding_list candidates = {0};
    duplicate_list duplicates = duplicated_variables(library);
    each(duplicate, duplicates) {
        const struct device_symbol *variable = duplicate->symbol;
        if (takes_zero_fill_kernel(variable)) // header-zero-fill has those
            continue;
        const char *header =
            variable->file ? header_of_symbol(&process->program, duplicate->image, variable) : NULL;
        struct finding **finding = (struct finding **)map_text(&by_header, header ?: "");
        if (!*finding) {
            FOUND(&candidates, header_data, NULL, header, library);
            *finding = LAST(candidates);
        }
        APPEND((*finding)->header_data.variables, duplicate);
        (*finding)->header_data.bytes += variable->bytes;
        (*finding)->header_data.spare += spare_bytes(duplicate);
    }
    each(candidate, candidates)
        if (candidate->header_data.spare >= WORTH_TELLING)
            APPEND(*findings, candidate);
}

void find_header_data(const struct process *process, finding_list *findings)
{
    each(library, process->program.libraries)
        if (is_users_library(library))
            find_in_library(process, library, findings);
}
