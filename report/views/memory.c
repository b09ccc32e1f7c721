#include "report/views/memory.h"

#include "report/document.h"
#include "report/views/parts.h"
#include "report/words/memory.h"
#include "report/words/units.h"
#include <stdlib.h>

static const char *total_text(const struct process *process, struct memory_account account)
{
    return figure_text(memory_figure(process, account.total), size_text);
}

void add_memory_summary(json_t *document, const struct process *process)
{
    enum { MOST_OWNERS = 4, NOTICEABLE = 64 << 20 };
    struct memory_account ready = memory_at_ready(process, MEMORY_GPU),
                          peak = memory_at_peak(process, MEMORY_GPU),
                          pinned = memory_at_ready(process, MEMORY_PINNED),
                          managed = memory_at_ready(process, MEMORY_MANAGED);
    if (!peak.total)
        return;
    const char *text = format("%s of GPU memory", total_text(process, ready));
    if (!ready.total)
        text = "No GPU memory at the end";
    text = join(text, ", ",
                peak.total - ready.total >= NOTICEABLE
                    ? format("%s at the peak", total_text(process, peak))
                    : NULL);
    text =
        join(text, ", ",
             pinned.total >= 2L * NOTICEABLE ? format("%s pinned", size_text(pinned.total)) : NULL);
    text =
        join(text, ", ",
             managed.total >= NOTICEABLE ? format("%s managed", size_text(managed.total)) : NULL);
    paragraph(document);
    heading(document, "%s: --memory", text);
    struct memory_account owners = without_lines(ready.total ? ready : peak);
    // A small program has little but its context, whose row is just above.
    if (process->contexts.count &&
        labs(owners.total - FIRST(process->contexts)->memory) < NOTICEABLE)
        return;
    for (size_t i = 0; i < owners.shares.count && i < MOST_OWNERS; i++) {
        const struct memory_share *share = owners.shares.items[i];
        if (share->bytes >= NOTICEABLE / 4)
            line(document, "  %7s  %s", size_text(share->bytes),
                 join(share_label(share), ", at ",
                      share->use == USE_REQUESTED ? line_text(share->owner) : NULL));
    }
}

// A row for each owner. Where it has several lines, they follow it.
static void add_owners(json_t *document, const struct process *process,
                       struct memory_account account)
{
    struct memory_account owners = without_lines(account);
    json_t *table = TABLE(document, {NULL, 9, RIGHT}, {NULL, 4, RIGHT}, {.gap = 1});
    struct map by_owner = {0};
    each(share, account.shares) {
        share_list **lines = (share_list **)map_text(&by_owner, key_of_whole_share(share));
        *lines = *lines ?: NEW(share_list);
        APPEND(**lines, share);
    }
    each(owner, owners.shares) {
        const share_list *lines = *map_text(&by_owner, key_of_whole_share(owner));
        const char *label =
            join(share_label(owner), ": ", lines->count == 1 ? origin_text(process, owner) : NULL);
        add_share(table, size_text(owner->bytes), owner->bytes, account.total, label);
        each(part, *lines)
            if (lines->count > 1)
                ROW(table, NULL, NULL,
                    format("  %s by %s", size_text(part->bytes),
                           origin_text(process, part) ?: "an unknown call"));
    }
}

static void add_place(json_t *document, const struct process *process, enum memory_place place,
                      const char *title)
{
    struct memory_account ready = memory_at_ready(process, place),
                          peak = memory_at_peak(process, place);
    if (!peak.total && place != MEMORY_GPU)
        return;
    paragraph(document);
    heading(document, "%s at ready%s: %s", title,
            peak.total > ready.total ? "" : ", which is its peak", total_text(process, ready));
    add_owners(document, process, ready);
    if (peak.total <= ready.total)
        return;
    if (peak.total - ready.total < ready.total / 50) {
        styled(document, DIM, "  Its peak was %s more: --json.",
               size_text(peak.total - ready.total));
        return;
    }
    paragraph(document);
    heading(document, "%s at the peak, after %s: %s", title,
            duration_text(since_start(process, peak.time)), total_text(process, peak));
    add_owners(document, process, peak);
}

void add_memory(json_t *document, const struct process *process)
{
    struct reason doubt = memory_figure(process, 0).why;
    add_place(document, process, MEMORY_GPU, "GPU memory");
    add_place(document, process, MEMORY_PINNED, "Pinned host memory");
    add_place(document, process, MEMORY_MANAGED, "Managed memory, wherever its pages are,");
    paragraph(document);
    line(document, "Resident host memory at its peak: %s.", size_text(process->resident_peak));
    if (doubt.id)
        styled(document, DIM, "There may be more: %s.", reason_text(doubt));
    styled(document, DIM,
           "Ready is the last allocation or GPU work. Sizes and callers are observed; what the "
           "driver's own memory is for is inferred.");
}

enum { MOST_BANDS = 8, MOST_POINTS = 600 };

struct band {
    const char *label;
    int64_t most;
    size_t place; // in the picture, where the smallest share the last one
};

static int widest_first(const void *a, const void *b)
{
    return COMPARE(((const struct band *)b)->most, ((const struct band *)a)->most);
}

// Fills in each holder's band, and returns the labels.
static json_t *choose_bands(const struct process *process, struct band **by_holder)
{
    LIST(struct band) bands = {0};
    struct map by_owner = {0};
    each(holder, process->holders) {
        if (holder->place != MEMORY_GPU)
            continue;
        struct memory_share share = share_of(process, holder);
        struct band **band = (struct band **)map_text(&by_owner, key_of_whole_share(&share));
        if (!*band) {
            *band = APPEND(bands, NEW(struct band));
            (*band)->label = share_label(&share);
        }
        (*band)->most += holder->most;
        by_holder[holder->index] = *band;
    }
    SORT(bands, widest_first);
    json_t *labels = json_array();
    for (size_t i = 0; i < bands.count; i++) {
        bands.items[i]->place = i < MOST_BANDS ? i : MOST_BANDS - 1;
        if (i < MOST_BANDS)
            json_array_append_new(labels, json_text(i == MOST_BANDS - 1 && bands.count > MOST_BANDS
                                                        ? "others"
                                                        : bands.items[i]->label));
    }
    return labels;
}

struct point {
    int64_t time, total, bytes[MOST_BANDS];
};

static void add_point(json_t *points, const struct process *process, const struct point *point,
                      size_t bands)
{
    json_t *row = json_pack("[o]", json_milliseconds(since_start(process, point->time)));
    for (size_t i = 0; i < bands; i++)
        json_array_append_new(row, json_mebibytes(point->bytes[i]));
    json_array_append_new(points, row);
}

void add_memory_picture(json_t *document, const struct process *process)
{
    if (!memory_at_peak(process, MEMORY_GPU).total)
        return;
    struct band **by_holder = pool_alloc(process->holders.count * sizeof(struct band *));
    json_t *labels = choose_bands(process, by_holder), *points = json_array();
    size_t run = process->memory_changes.count / MOST_POINTS + 1, seen = 0,
           bands = json_array_size(labels);
    struct point now = {0}, highest = {.total = UNKNOWN};
    // Of each run of changes, the picture has the highest moment.
    each(change, process->memory_changes) {
        if (change->holder->place != MEMORY_GPU)
            continue;
        now.time = change->time;
        now.total += change->bytes;
        now.bytes[by_holder[change->holder->index]->place] += change->bytes;
        highest = now.total > highest.total ? now : highest;
        if (++seen % run == 0) {
            add_point(points, process, &highest, bands);
            highest.total = UNKNOWN;
        }
    }
    if (highest.total != UNKNOWN)
        add_point(points, process, &highest, bands);
    add_point(points, process, &now, bands);
    paragraph(document);
    heading(document, "GPU memory over time");
    add_block(document, "memory",
              JSON_OBJECT({"owners", labels}, {"points", points},
                          {"end", json_milliseconds(since_start(process, process->last_time))}));
}
