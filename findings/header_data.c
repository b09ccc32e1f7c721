// A header puts the same tables into every source file that includes it.
#include "findings/finding.h"

enum { WORTH_TELLING = 256 << 10 };

void find_header_data(const struct process *process, finding_list *findings)
{
    struct map by_header = {0};
    finding_list candidates = {0};
    duplicate_list duplicates = find_duplicates(&process->program, false);
    each(duplicate, duplicates) {
        const struct device_symbol *variable = duplicate->symbol;
        const struct library *library = duplicate->image->library;
        if (!is_users_library(library) ||
            takes_zero_fill_kernel(variable)) // header-zero-fill has those
            continue;
        const char *header =
            variable->file ? header_of_symbol(&process->program, duplicate->image, variable) : NULL;
        struct finding **finding = (struct finding **)map_text(
            &by_header, format("%p %s", group_of_library(library), header ?: ""));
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
