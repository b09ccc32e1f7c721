// The --ledger view.
#include "analysis/ledger.h"
#include "cli/render.h"
#include "cli/terminal.h"
#include "util/units.h"

static void ledger_row(const char *amount, int64_t part, int64_t total, const char *label)
{
    line("  %s %3.0f%%  %s", right(amount, 9), 100.0 * (double)part / (double)(total ?: 1), label);
}

static void render_ledger(const char *title, struct ledger ledger,
                          const char *(*amount_text)(int64_t))
{
    int64_t small = 0;
    paragraph();
    styled(BOLD, "%s: %s", title, amount_text(ledger.total));
    each(row, ledger.rows) {
        if (row->amount < ledger.total / 200 && !row->is_remainder)
            small += row->amount;
        else
            ledger_row(amount_text(row->amount), row->amount, ledger.total,
                       format("%s%s%s", row->label,
                              row->count > 1 ? format(" (%ld calls)", row->count) : "",
                              row->inferred ? " (inferred)" : ""));
    }
    if (small)
        ledger_row(amount_text(small), small, ledger.total, "smaller items: --json");
}

void render_ledgers(const struct process *process)
{
    render_ledger("Cold start, up to the last CUDA call in the window", cold_start_ledger(process),
                  duration_text);
    if (process->init)
        render_ledger("cuInit", time_ledger(process->init), duration_text);
    each(context, process->contexts)
        render_ledger(format("Context on GPU %ld", context->device), time_ledger(context->call),
                      duration_text);
    if (!process->contexts.count)
        return;
    render_ledger("GPU memory that the driver took", driver_memory_ledger(process), size_text);
    paragraph();
    line("The program's own allocations in the window: %s.", size_text(program_memory(process)));
    if (FIRST(process->contexts)->call->host_bytes > 0)
        line("Host memory that its first context pinned: %s.",
             size_text(FIRST(process->contexts)->call->host_bytes));
}
