#include "report/memory_json.h"

#include "report/findings_json.h"
#include "report/words/memory.h"

static json_t *share_json(const struct process *process, const struct memory_share *share)
{
    bool is_unknown =
        (share->use == USE_OTHER || share->use == USE_REQUESTED) && !share->owner.is_known;
    return JSON_OBJECT({"kind", json_text(is_unknown ? "unknown" : memory_use_labels[share->use])},
                       {"name", json_text(share_label(share))},
                       {"site", json_text(line_text(share->owner))},
                       {"call", json_text(call_behind_share(process, share))},
                       {"mib", json_mebibytes(share->bytes)});
}

static json_t *owners_json(const struct process *process, struct memory_account account)
{
    return JSON_ARRAY(share, account.shares, share_json(process, share));
}

static json_t *total_json(const struct process *process, struct memory_account account)
{
    return json_mebibytes(memory_figure(process, account.total).value);
}

json_t *memory_json(const struct process *process)
{
    struct memory_account ready = memory_at_ready(process, MEMORY_GPU),
                          peak = memory_at_peak(process, MEMORY_GPU),
                          pinned = memory_at_ready(process, MEMORY_PINNED),
                          managed = memory_at_ready(process, MEMORY_MANAGED);
    return JSON_OBJECT(
        {"gpu_mib", total_json(process, ready)}, {"gpu_peak_mib", total_json(process, peak)},
        {"gpu_is", certainty_json(memory_figure(process, peak.total))},
        {"pinned_mib", total_json(process, pinned)},
        {"pinned_peak_mib", total_json(process, memory_at_peak(process, MEMORY_PINNED))},
        {"managed_mib", total_json(process, managed)},
        {"host_peak_mib", json_mebibytes(process->resident_peak)},
        {"owners", owners_json(process, ready)}, {"peak_owners", owners_json(process, peak)},
        {"pinned_owners", owners_json(process, pinned)},
        {"managed_owners", owners_json(process, managed)});
}
