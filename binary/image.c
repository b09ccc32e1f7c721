#include "binary/image.h"

#include <elfutils/libdw.h>
#include <stdlib.h>

#include "binary/binary.h"
#include "binary/fatbin.h"
#include "common/cubin.h"

static json_t *add_symbol(json_t *image, const struct cubin_symbol *symbol)
{
    json_t *entry = json_pack("{so}", "symbol", json_text(symbol->name));
    if (symbol->kind == CUBIN_VARIABLE) {
        json_object_set_new(entry, "bytes", json_count((int64_t)symbol->size));
        json_object_set_new(entry, "zero_filled", json_boolean(symbol->zero_filled));
    }
    json_array_append_new(
        json_object_get(image, symbol->kind == CUBIN_KERNEL ? "kernels" : "variables"), entry);
    return entry;
}

// Triton always writes line numbers, and NVRTC does with -lineinfo.
static void add_source(json_t *image, void *cubin, size_t size)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(cubin, size);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *unit = NULL;
    Dwarf_Files *files;
    if (dwarf &&
        dwarf_next_lines(dwarf, 0, &(Dwarf_Off){0}, &unit, &files, NULL, NULL, NULL) == 0 &&
        dwarf_filesrc(files, 1, NULL, NULL))
        json_object_set_new(image, "line_table_source",
                            json_text(tidy_path(dwarf_filesrc(files, 1, NULL, NULL))));
    dwarf_end(dwarf);
    elf_end(elf);
}

static void add_cubin_symbols(json_t *image, void *data, size_t size)
{
    struct cubin cubin;
    if (!cubin_open(&cubin, data, size))
        return;
    json_object_set_new(image, "key", json_sprintf("%#lx", cubin_summarise(&cubin).key));
    for (struct cubin_symbol symbol = {0}; cubin_next_symbol(&cubin, &symbol);) {
        json_t *entry = symbol.kind == CUBIN_FUNCTION ? NULL : add_symbol(image, &symbol);
        if (symbol.kind == CUBIN_KERNEL && cubin_kernel_is_empty(&cubin, &symbol))
            json_object_set_new(entry, "empty", json_true());
    }
    add_source(image, data, size);
}

// ".global .align 4 .b8 name[12000];" or, with an initial value, "… name[4] = {…};"
static bool parse_ptx_variable(const char *line, struct cubin_symbol *symbol)
{
    char type[8];
    unsigned bits = 0;
    const char *declaration = strstr(line, ".align ");
    int name_at = 0;
    // NOLINTNEXTLINE(cert-err34-c)
    if (!declaration ||
        sscanf(declaration, ".align %*u .%1[bufs]%2u %n", type, &bits, &name_at) != 2 || !name_at)
        return false;
    const char *name = declaration + name_at, *end = name + strcspn(name, "[; =");
    *symbol = (struct cubin_symbol){
        .name = copy_span(name, end - name),
        .size = bits / 8 * (*end == '[' ? strtoul(end + 1, NULL, 10) : 1),
        .kind = CUBIN_VARIABLE,
        .zero_filled = starts_with(line, ".global") && !strchr(end, '='),
    };
    return true;
}

static void add_ptx_symbols(json_t *image, char *text)
{
    uint64_t keys[] = {[CUBIN_KERNEL] = 0, [CUBIN_VARIABLE] = 0};
    for (char *line; (line = strsep(&text, "\n"));) {
        struct cubin_symbol symbol = {.kind = CUBIN_KERNEL};
        if (starts_with(line, ".visible ") || starts_with(line, ".weak "))
            line = strchr(line, ' ') + 1;
        if (starts_with(line, ".entry "))
            symbol.name = copy_span(line + 7, strcspn(line + 7, "( \r"));
        else if ((!starts_with(line, ".global ") && !starts_with(line, ".const ")) ||
                 !parse_ptx_variable(line, &symbol))
            continue;
        add_symbol(image, &symbol);
        keys[symbol.kind] += hash_bytes(symbol.name, strlen(symbol.name));
    }
    json_object_set_new(image, "key",
                        json_sprintf("%#lx", keys[CUBIN_KERNEL] ?: keys[CUBIN_VARIABLE]));
}

// A cubin that runs on this GPU, else any cubin, else PTX; and of those the newest.
static uint64_t suitability(const struct fatbin_entry *entry, unsigned architecture)
{
    bool runs =
        entry->architecture / 10 == architecture / 10 && entry->architecture <= architecture;
    return (uint64_t)(entry->kind == FATBIN_CUBIN ? 2 + runs : 1) << 32 | entry->architecture;
}

static void add_symbols(json_t *image, const struct fatbin_entry *entry)
{
    unsigned char *content = fatbin_unpack(entry);
    json_object_set_new(image, "kernels", json_array());
    json_object_set_new(image, "variables", json_array());
    if (content && entry->kind == FATBIN_CUBIN)
        add_cubin_symbols(image, content, entry->size);
    else if (content)
        add_ptx_symbols(image, (char *)content);
    free(content);
}

json_t *describe_image(const void *data, size_t available, int architecture, bool with_symbols)
{
    struct fatbin fatbin = {0};
    struct fatbin_entry entry, best = {0};
    if (available > SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0)
        best = (struct fatbin_entry){FATBIN_CUBIN, 0, data, available, available, STORED_PLAIN};
    else if (!fatbin_open(&fatbin, data, available))
        return NULL;
    json_t *image = json_pack("{s[] s[]}", "targets", "sizes");
    while (fatbin_next(&fatbin, &entry)) {
        bool is_cubin = entry.kind == FATBIN_CUBIN;
        json_array_append_new(
            json_object_get(image, "targets"),
            json_sprintf("%s_%u%s", is_cubin ? "sm" : "compute", entry.architecture, entry.suffix));
        if (is_cubin)
            json_array_append_new(json_object_get(image, "sizes"), json_count((int64_t)entry.size));
        if (!best.payload || suitability(&entry, architecture) > suitability(&best, architecture))
            best = entry;
    }
    if (with_symbols && best.payload)
        add_symbols(image, &best);
    return image;
}
