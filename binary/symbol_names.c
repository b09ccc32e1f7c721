#include "binary/symbol_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "util/pool.h"

// NOLINTNEXTLINE(*reserved-identifier): libstdc++'s, which has no C header
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

#define ANONYMOUS "(anonymous namespace)"

// With -rdc, a static symbol becomes __nv_static_<n>_<module id of n bytes>_<symbol>.
static const char *without_static_prefix(const char *symbol)
{
    char *end;
    if (!starts_with(symbol, "__nv_static_"))
        return symbol;
    size_t length = strtoul(symbol + strlen("__nv_static_"), &end, 10);
    return length < strlen(symbol) && length + 2 < strlen(end) ? end + length + 2 : symbol;
}

const char *readable_name(const char *symbol)
{
    if (!symbol)
        return NULL;
    symbol = without_static_prefix(symbol);
    char *demangled =
        starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    char *name = copy(demangled ?: symbol);
    free(demangled);
    for (char *space, *end; (space = strstr(name, "_INTERNAL_")) && (end = strstr(space, "::"));)
        memmove(space, end + 2, strlen(end + 2) + 1);
    return name;
}

static const char *strip(const char *name, bool keep_templates)
{
    if (!name)
        return NULL;
    char *stripped = copy(name), *out = stripped;
    int templates = 0, parentheses = 0;
    for (const char *next = name; *next; next++) {
        bool outside = !templates && !parentheses;
        if (outside && starts_with(next, ANONYMOUS)) {
            out = mempcpy(out, ANONYMOUS, strlen(ANONYMOUS));
            next += strlen(ANONYMOUS) - 1;
        } else if (outside && starts_with(next, "operator") && !isalnum((unsigned char)next[8]) &&
                   next[8] != '_') {
            size_t length = 8 + (starts_with(next + 8, "()") ? 2 : strcspn(next + 8, "("));
            out = mempcpy(out, next, length);
            next += length - 1;
        } else if (outside && *next == ' ') {
            if (next > name && next[-1] == ')' && !strstr(next, "::"))
                break;                                             // " const", " [clone .cold]"
            out = next > name && next[-1] == ')' ? out : stripped; // else that was the return type
        } else {
            templates += *next == '<';
            parentheses += *next == '(' && !templates;
            if (!parentheses && (!templates || keep_templates))
                *out++ = *next;
            parentheses -= *next == ')' && !templates && parentheses;
            templates -= *next == '>' && templates;
        }
    }
    *out = '\0';
    return *stripped ? stripped : name;
}

const char *without_signature(const char *name)
{
    return name && strchr(name, '(') ? strip(name, true) : name;
}

const char *short_name(const char *name)
{
    return name && *name != '<' && strpbrk(name, "(<") ? strip(name, false) : name;
}

// A module id is _<8 hex digits>_<n>_<file name of n bytes, with _ for its dot>.
const char *source_in_symbol(const char *symbol)
{
    for (const char *next = symbol; (next = strchr(next, '_')); next++) {
        char *end;
        if (strspn(next + 1, "0123456789abcdef") != 8 || next[9] != '_')
            continue;
        size_t length = strtoul(next + 10, &end, 10);
        if (!length || *end != '_' || length >= strlen(end))
            continue;
        char *name = copy_span(end + 1, length), *dot = strrchr(name, '_');
        if (dot)
            *dot = '.';
        return name;
    }
    return NULL;
}

const char *nvcc_source_stem(const char *unit_name)
{
    const char *name = file_name(unit_name), *end = strstr(name, ".cudafe1.");
    const char *serial = starts_with(name, "tmpxft_") ? strchr(name, '-') : NULL;
    const char *start = serial && strchr(serial, '_') ? strchr(serial, '_') + 1 : name;
    const char *target = strstr(start, ".compute_"); // added when there are several
    end = target && end ? target : end;
    return end && end > start ? copy_span(start, end - start) : NULL;
}

bool is_nvcc_temporary(const char *path)
{
    return starts_with(file_name(path), "tmpxft_") || strstr(path, ".cudafe1.") ||
           ends_with(path, ".fatbin.c");
}

const char *header_name(const char *path)
{
    if (!path)
        return NULL;
    const char *name = NULL;
    for (const char *folder = path; (folder = strstr(folder, "/include/")); folder++)
        name = folder + strlen("/include/");
    if (name && starts_with(name, "cccl/"))
        return name + strlen("cccl/");
    if (name && starts_with(name, "c++/") && strchr(name + 4, '/')) // c++/12/iostream
        return strchr(name + 4, '/') + 1;
    return name ?: file_name(path);
}

const char *folder_of(const char *path)
{
    return copy_span(path, file_name(path) - path);
}

const char *telling_name(const char *path)
{
    const char *name = header_name(path);
    if (same_text(name, "__init__.py") && name - path > 1)
        for (name--; name > path && name[-1] != '/';)
            name--;
    return name;
}
