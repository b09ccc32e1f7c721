#include "analysis/startup/places.h"

#include <string.h>

#include "analysis/owners.h"
#include "analysis/stacks.h"
#include "common/text.h"

static const struct sign {
    const char *file, *function, *name;
    enum activity_kind kind;
    bool is_python;
} signs[] = {
#define PYTHON(file, function, activity, name) {file, function, name, DOING_##activity, true},
#define NATIVE(file, activity, name) {file, "", name, DOING_##activity, false},
#include "analysis/frameworks.def"
};
_Static_assert(COUNT_OF(signs) <= 64, "a place has a bit for each");

bool is_compiler(const char *program)
{
    // As in x86_64-linux-gnu-gcc-12.
    const char *name = format("-%s-", file_name(program));
#define COMPILER(word)              \
    if (strstr(name, "-" word "-")) \
        return true;
#include "analysis/frameworks.def"
    return false;
}

static const struct sign *sign_in(const struct frame *frame)
{
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        if (sign->is_python
                ? frame->python && starts_with(frame->function, sign->function) &&
                      strstr(frame->file, sign->file)
                : !frame->python && starts_with(library_name(frame->library), sign->file))
            return sign;
    }
    return NULL;
}

static uint64_t bit_of(const struct sign *sign)
{
    size_t first = 0;
    while (!same_text(signs[first].name, sign->name))
        first++;
    return UINT64_C(1) << first;
}

static void enter_import(struct place *place)
{
    place->package = copy_span(place->module, strcspn(place->module, "."));
    place->outer_package = place->outer_package ?: place->package;
    place->activity = (struct activity){DOING_IMPORT, place->package, .site = place->activity.site};
}

static void follow_sign(struct place *place, const struct sign *sign)
{
    // A library that runs during an import or a compilation is a part of that.
    if (!sign->is_python && sign->kind != DOING_RANKS && place->activity.kind &&
        place->activity.kind != DOING_RANKS)
        return;
    place->activity.kind = sign->kind;
    place->activity.name = sign->name ?: place->package;
    // Not each visit to a compiler's library is a compilation.
    if (sign->kind != DOING_COMPILE || !sign->is_python)
        return;
    place->compiler = sign->name;
    place->compiler_bit = bit_of(sign);
    place->compilers |= place->compiler_bit;
}

static bool is_language_runtime(const struct frame *frame)
{
    const char *name = library_name(frame->library);
    return is_c_library(frame) || starts_with(name, "libm.so") || starts_with(name, "libstdc++") ||
           starts_with(name, "libgcc_s");
}

// Only the user's own binaries are read: a large installed one would take long and say little.
static void name_native_frame(struct place *place, struct resolver *resolver)
{
    const struct library *library = place->frame.library;
    if (is_installed_library(library) || starts_with(library_name(library), "libctxtrace")) {
        if (!is_language_runtime(&place->frame))
            place->code = &place->frame;
        return;
    }
    struct stack stack = {0};
    APPEND(stack.recorded, &place->frame);
    resolve_stack(&(struct program){resolver}, &stack);
    for (size_t i = stack.frames.count; i--;) {
        const struct frame *frame = stack.frames.items[i];
        if (frame->function && is_users(frame) && !is_runtime_frame(frame))
            place->code = place->activity.site = frame;
        else if (!place->code)
            place->code = frame;
    }
    if (stack.frames.count)
        place->frame = *stack.frames.items[stack.frames.count - 1];
}

void interpret_place(struct place *place, struct resolver *resolver)
{
    if (place->caller) {
        struct place own = *place;
        *place = *own.caller;
        place->caller = own.caller;
        place->frame = own.frame;
        place->module = own.module;
    }
    if (place->module) {
        enter_import(place);
        return;
    }
    const struct sign *sign = sign_in(&place->frame);
    if (sign)
        follow_sign(place, sign);
    if (place->frame.python) {
        place->code = &place->frame;
        // Imports, compilers and exec() run code that the user did not write, or not for here.
        bool is_inner = place->package || place->compilers || *place->frame.file == '<';
        if (!is_installed_python(place->frame.file) &&
            !(is_inner && (place->activity.site || (place->caller && *place->frame.file == '<'))))
            place->activity.site = &place->frame;
    } else if (!place->code || !place->code->python) {
        name_native_frame(place, resolver);
    }
}
