#include "analysis/owners.h"

#include "analysis/stacks.h"
#include "binary/symbol_names.h"

static const char *framework_of(const struct library *library, const char *function)
{
    const char *path = library ? library->path : "";
    function = short_name(function) ?: "";
#define LIBRARY(start, owner)                \
    if (starts_with(file_name(path), start)) \
        return owner;
#define FOLDER(part, owner) \
    if (strstr(path, part)) \
        return owner;
#define NAMESPACE(start, owner)       \
    if (starts_with(function, start)) \
        return owner;
#include "analysis/frameworks.def"
    return NULL;
}

const char *allocator_in(const struct library *library)
{
#define ALLOCATOR(start, owner)                          \
    if (starts_with(library_name(library) ?: "", start)) \
        return owner;
#include "analysis/frameworks.def"
    return NULL;
}

struct owner owner_of_library(const struct process *process, const struct library *library)
{
    bool is_program = library == FIRST(process->program.libraries);
    const char *framework = framework_of(library, NULL);
    if (framework)
        return (struct owner){true, true, framework, library};
    return (struct owner){library, false, is_program ? NULL : library_name(library), library};
}

bool is_users(const struct frame *frame)
{
    return !frame->python && frame->library && !is_installed_library(frame->library) &&
           !framework_of(frame->library, frame->function) &&
           !starts_with(short_name(frame->function) ?: "", "std::");
}

static struct owner find_owner(const struct process *process, const struct stack *stack)
{
    struct trigger trigger = find_stack_trigger(stack);
    if (!trigger.site)
        return (struct owner){0};
    struct owner owner = owner_of_library(process, trigger.site->library);
    owner.is_known |= trigger.site->python;
    const char *framework = framework_of(trigger.site->library, trigger.site->function);
    owner.is_framework |= framework != NULL;
    owner.name = framework ?: owner.name;
    owner.line = trigger.user;
    bool past_site = false;
    each(frame, stack->frames) {
        past_site |= frame == trigger.site;
        if (!owner.line && past_site && frame->function && is_users(frame))
            owner.line = frame;
    }
    return owner;
}

void find_owners(struct process *process)
{
    each(stack, process->stacks) {
        stack->owner = NEW(struct owner);
        *stack->owner = find_owner(process, stack);
    }
}

struct owner owner_of(const struct stack *stack)
{
    return stack && stack->owner ? *stack->owner : (struct owner){0};
}

const char *key_of_owner(struct owner owner)
{
    const struct frame *line = owner.line ?: &(struct frame){0};
    return format("%d %s %s %s %ld", owner.is_known, owner.name ?: "", line->function ?: "",
                  line->file ?: "", line->line);
}
