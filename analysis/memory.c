#include "analysis/memory.h"

const struct stack *stack_of_holder(const struct holder *holder)
{
    return holder->site ?: holder->call ? holder->call->stack : NULL;
}

// A library loads its kernels one by one, in calls that name no module, and is itself the caller.
static struct owner owner_of_code(const struct process *process, const struct holder *holder)
{
    struct owner caller = owner_of(stack_of_holder(holder)), owner = caller;
    const struct image *image = holder->image;
    if (holder->call && holder->call->class == CLASS_CONTEXT)
        owner = (struct owner){0}; // all that were loaded by then
    else if (image && image->library)
        owner = owner_of_library(process, image->library);
    owner.line = caller.line;
    return owner;
}

struct memory_share share_of(const struct process *process, const struct holder *holder)
{
    struct memory_share share = {holder->use, owner_of(stack_of_holder(holder)), holder};
    if (holder->use == USE_CODE)
        share.owner = owner_of_code(process, holder);
    else if (holder->use == USE_REQUESTED)
        share.owner.name = allocator_in(share.owner.library) ?: share.owner.name;
    return share;
}

bool has_owner(enum memory_use use)
{
    return use == USE_REQUESTED || use == USE_CODE || use == USE_GRAPHS || use == USE_OTHER;
}

static const char *key_of_share(const struct memory_share *share, bool with_line)
{
    struct owner owner = share->owner;

    owner.line = with_line && share->use != USE_CODE ? owner.line : NULL;
    return format("%d %s", share->use,
                  has_owner(share->use) || with_line ? key_of_owner(owner) : "");
}

const char *key_of_whole_share(const struct memory_share *share)
{
    return key_of_share(share, false);
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct memory_share *)b)->bytes,
                   ((const struct memory_share *)a)->bytes);
}

static struct memory_account merged(struct memory_account account, bool with_lines)
{
    struct memory_account result = {account.total, account.time};
    struct map by_key = {0};
    SORT(account.shares, largest_first);
    each(share, account.shares) {
        void **place = map_text(&by_key, key_of_share(share, with_lines));
        struct memory_share *alike = *place;
        if (!alike) {
            *place = APPEND(result.shares, NEW(struct memory_share));
            *LAST(result.shares) = *share;
            continue;
        }
        alike->bytes += share->bytes;
        if (strcmp(key_of_owner(alike->owner), key_of_owner(share->owner)) != 0)
            alike->owner.line = NULL;
    }
    SORT(result.shares, largest_first);
    return result;
}

struct memory_account without_lines(struct memory_account account)
{
    return merged(account, false);
}

struct selection {
    enum memory_place place;
    bool drivers_only;
};

static bool selects(struct selection selection, const struct holder *holder)
{
    bool is_drivers =
        holder->use != USE_REQUESTED && holder->use != USE_GRAPHS && holder->use != USE_TRACER;
    return holder->place == selection.place && (is_drivers || !selection.drivers_only);
}

static int64_t size_on_gpu(const struct module *module)
{
    return (module->bytes > 0 ? module->bytes % INT32_MAX : 0) +
           (module->variable_bytes > 0 ? module->variable_bytes % (INT64_C(1) << 38) : 0);
}

// Under eager loading a new context takes the code of many libraries at once. Each gets a part of
// `share`, by the size of its modules. Returns what is left.
static int64_t divide_among_libraries(const struct process *process, struct memory_account *account,
                                      struct memory_share share)
{
    struct map by_library = {0};
    int64_t all = 0, left = share.bytes;
    each(module, process->modules) {
        if (module->call != share.holder->call)
            continue;
        int64_t **size = (int64_t **)map_number(
            &by_library, (intptr_t)(module->image ? module->image->library : NULL));
        *size = *size ?: NEW(int64_t);
        **size += size_on_gpu(module);
        all += size_on_gpu(module);
    }
    each(library, process->program.libraries) {
        const int64_t *size = find_number(&by_library, (intptr_t)library);
        int64_t bytes = size && all ? (int64_t)((double)left * ((double)*size / (double)all)) : 0;
        if (!bytes)
            continue;
        struct memory_share *part = APPEND(account->shares, NEW(struct memory_share));
        *part = (struct memory_share){USE_CODE, owner_of_library(process, library), share.holder,
                                      bytes};
        part->owner.line = share.owner.line;
        left -= bytes;
        all -= *size;
    }
    return left;
}

// `bytes` has each holder's amount, by its index.
static struct memory_account account_of(const struct process *process, struct selection selection,
                                        const int64_t *bytes, int64_t time)
{
    struct memory_account account = {.time = time};
    each(holder, process->holders) {
        if (!selects(selection, holder) || !bytes[holder->index])
            continue;
        struct memory_share share = share_of(process, holder);
        share.bytes = bytes[holder->index];
        account.total += share.bytes;
        if (holder->use == USE_CODE && holder->call && holder->call->class == CLASS_CONTEXT)
            share.bytes = divide_among_libraries(process, &account, share);
        if (share.bytes)
            *APPEND(account.shares, NEW(struct memory_share)) = share;
    }
    return merged(account, true);
}

static int64_t *new_amounts(const struct process *process)
{
    return pool_alloc(process->holders.count * sizeof(int64_t));
}

static struct memory_account account_after(const struct process *process,
                                           struct selection selection, size_t changes)
{
    int64_t *bytes = new_amounts(process), time = UNKNOWN;
    for (size_t i = 0; i < changes; i++) {
        const struct memory_change *change = process->memory_changes.items[i];
        bytes[change->holder->index] += change->bytes;
        time = change->time;
    }
    return account_of(process, selection, bytes, time);
}

static struct memory_account account_at_peak(const struct process *process,
                                             struct selection selection)
{
    int64_t total = 0, peak = 0;
    size_t changes = 0, changes_at_peak = 0;
    each(change, process->memory_changes) {
        changes++;
        total += selects(selection, change->holder) ? change->bytes : 0;
        if (total > peak) {
            peak = total;
            changes_at_peak = changes;
        }
    }
    return account_after(process, selection, changes_at_peak);
}

struct memory_account memory_at_ready(const struct process *process, enum memory_place place)
{
    int64_t *bytes = new_amounts(process);
    each(holder, process->holders)
        bytes[holder->index] = holder->at_ready;
    return account_of(process, (struct selection){place}, bytes, UNKNOWN);
}

struct memory_account memory_at_peak(const struct process *process, enum memory_place place)
{
    return account_at_peak(process, (struct selection){place});
}

struct memory_account drivers_memory_at_peak(const struct process *process)
{
    return account_at_peak(process, (struct selection){MEMORY_GPU, true});
}

struct memory_account memory_at(const struct process *process, enum memory_place place,
                                int64_t time)
{
    size_t changes = 0;
    while (changes < process->memory_changes.count &&
           process->memory_changes.items[changes]->time <= time)
        changes++;
    return account_after(process, (struct selection){place}, changes);
}

struct figure memory_figure(const struct process *process, int64_t total)
{
    struct reason doubt = why_uncovered(process, EVIDENCE(MEMORY));
    each(context, process->contexts)
        if (!doubt.id && context->memory == UNKNOWN)
            doubt = BECAUSE(UNREADABLE_REQUEST);
    return figure_of(total, doubt);
}

step_list memory_steps(const struct process *process, int64_t device, size_t most)
{
    step_list steps = {0};
    size_t run = process->memory_changes.count / most + 1, in_step = 0;
    int64_t total = 0;
    each(change, process->memory_changes) {
        if (change->holder->place != MEMORY_GPU || change->holder->device != device)
            continue;
        int64_t before = total;
        total += change->bytes;
        if (in_step++ % run == 0)
            *APPEND(steps, NEW(struct memory_step)) =
                (struct memory_step){change->time, run > 1 ? before : 0};
        if (total > LAST(steps)->bytes)
            LAST(steps)->bytes = total;
    }
    if (run > 1 && steps.count && process->memory_changes.count)
        *APPEND(steps, NEW(struct memory_step)) =
            (struct memory_step){LAST(process->memory_changes)->time, total};
    return steps;
}

bool was_retried(const struct process *process, const struct call *failure)
{
    enum { SOON_NS = 2000000000 };
    const char *name = owner_of(failure->stack).name;
    int64_t gained = 0;
    each(change, process->memory_changes)
        if (change->bytes > 0 && change->time >= failure->time &&
            change->time - failure->time < SOON_NS &&
            same_text(owner_of(stack_of_holder(change->holder)).name, name))
            gained += gained < failure->bytes ? change->bytes : 0;
    return gained && gained >= failure->bytes / 2;
}
