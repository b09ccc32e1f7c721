#include "report/words/stacks.h"

#include "binary/symbol_names.h"

const char *import_text(const struct stack *stack)
{
    const char *text = NULL;
    frame_list chain = import_chain(stack);
    each(frame, chain)
        text = join(text, " > ", place_text(frame->file, frame->line));
    return text;
}

const char *place_text(const char *file, int64_t line)
{
    const char *name = telling_name(file);
    return name && line > 0 ? format("%s:%ld", name, line) : name;
}

const char *frame_text(const struct frame *frame)
{
    const char *object = library_name(frame->library);
    if (!frame->function)
        return object ? format("%s+%#lx", object, frame->address) : format("%#lx", frame->address);
    const char *place = frame->file && !is_nvcc_temporary(frame->file)
                            ? place_text(frame->file, frame->line)
                            : object;
    return format("%s (%s)", short_name(frame->function), place ?: "?");
}

const char *site_text(const struct trigger *trigger)
{
    const char *site = trigger->site ? frame_text(trigger->site) : "an unknown place";
    if (trigger->user && trigger->user != trigger->site)
        return format("%s, from %s", site, place_text(trigger->user->file, trigger->user->line));
    return site;
}

const char *trigger_text(const struct process *process, const struct call *call)
{
    struct trigger trigger = find_trigger(process, call);
    return trigger.site ? format("%s in %s", trigger.api, site_text(&trigger)) : trigger.api;
}

const char *failed_call_text(const struct process *process, const struct call *call)
{
    bool is_inner = !same_text(find_trigger(process, call).api, call->name);
    return join(trigger_text(process, call), ": ", is_inner ? call->name : NULL);
}
