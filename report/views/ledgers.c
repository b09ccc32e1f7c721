#include "report/views/ledgers.h"

#include "report/views/parts.h"
#include "report/words/ledgers.h"
#include "report/words/units.h"

static void add_ledger(json_t *document, const char *title, struct ledger ledger,
                       const char *(*amount_text)(int64_t))
{
    int64_t small = 0;
    paragraph(document);
    heading(document, "%s: %s", title, amount_text(ledger.total));
    json_t *table = TABLE(document, {NULL, 9, RIGHT}, {NULL, 4, RIGHT}, {.gap = 1});
    each(row, ledger.rows) {
        if (row->amount < ledger.total / 200 && !row->is_remainder)
            small += row->amount;
        else
            add_share(table, amount_text(row->amount), row->amount, ledger.total,
                      format("%s%s%s", row_label(row),
                             row->count > 1 ? format(" (%ld calls)", row->count) : "",
                             row->inferred ? " (inferred)" : ""));
    }
    if (small)
        add_share(table, amount_text(small), small, ledger.total, "smaller items: --json");
}

void add_ledgers(json_t *document, const struct process *process)
{
    add_ledger(document, "Cold start, up to the last CUDA call in the window",
               cold_start_ledger(process), duration_text);
    if (process->init)
        add_ledger(document, "cuInit", time_ledger(process->init), duration_text);
    each(context, process->contexts)
        add_ledger(document, format("Context on GPU %ld", context->device),
                   time_ledger(context->call), duration_text);
    if (!process->contexts.count)
        return;
    add_ledger(document,
               driver_memory(process).certainty == AT_LEAST
                   ? "GPU memory that the driver took, at least"
                   : "GPU memory that the driver took",
               driver_memory_ledger(process), size_text);
    paragraph(document);
    line(document, "What the program and its libraries asked for: %s; see --memory.",
         size_text(program_memory(process)));
}
