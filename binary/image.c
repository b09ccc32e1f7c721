#include "binary/image.h"

#include <elfutils/libdw.h>
#include <stdlib.h>

#include "binary/binary.h"
#include "binary/fatbin.h"
#include "common/cubin.h"

// So that sums cannot overflow, whatever a damaged file says.
#define LARGEST_SYMBOL (UINT64_C(1) << 38)

struct describing {
    json_t *image, *kernels, *variables;
    enum image_detail detail;
    int64_t kernel_count, variable_count, variable_bytes, code_bytes;
};

static void add_variable(struct describing *describing, const struct cubin_symbol *symbol)
{
    int64_t bytes = (int64_t)(symbol->size % LARGEST_SYMBOL);
    describing->variable_count++;
    describing->variable_bytes += bytes;
    if (describing->detail == IMAGE_SYMBOLS || bytes >= LARGE_VARIABLE)
        json_array_append_new(describing->variables,
                              JSON_OBJECT({"symbol", json_text(symbol->name)},
                                          {"bytes", json_count(bytes)},
                                          {"zero_filled", symbol->zero_filled ? json_true() : NULL},
                                          {"managed", symbol->managed ? json_true() : NULL}));
}

static void add_kernel(struct describing *describing, const struct cubin_symbol *symbol,
                       uint32_t stack, bool is_empty)
{
    int64_t bytes = (int64_t)(symbol->size % LARGEST_SYMBOL);
    describing->kernel_count++;
    if (describing->detail == IMAGE_SYMBOLS || stack >= LARGE_STACK_FRAME)
        json_array_append_new(describing->kernels,
                              JSON_OBJECT({"symbol", json_text(symbol->name)},
                                          {"bytes", bytes ? json_count(bytes) : NULL},
                                          {"stack", stack ? json_count(stack) : NULL},
                                          {"empty", is_empty ? json_true() : NULL}));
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

struct stack_sizes {
    uint32_t *by_symbol;
    size_t count;
};

static void note_stack(unsigned symbol, uint32_t bytes, void *data)
{
    const struct stack_sizes *stacks = data;
    if (symbol < stacks->count)
        stacks->by_symbol[symbol] = bytes;
}

static void add_cubin_symbols(struct describing *describing, void *data, size_t size)
{
    struct cubin cubin;
    if (!cubin_open(&cubin, data, size))
        return;
    struct stack_sizes stacks = {.count = cubin.symbols.sh_size / sizeof(Elf64_Sym)};
    stacks.by_symbol = pool_alloc(stacks.count * sizeof *stacks.by_symbol);
    cubin_each_stack(&cubin, note_stack, &stacks);
    for (struct cubin_symbol symbol = {0}; cubin_next_symbol(&cubin, &symbol);) {
        if (symbol.kind == CUBIN_VARIABLE)
            add_variable(describing, &symbol);
        else if (symbol.kind == CUBIN_KERNEL)
            add_kernel(describing, &symbol, stacks.by_symbol[symbol.index],
                       describing->detail == IMAGE_SYMBOLS &&
                           cubin_kernel_is_empty(&cubin, &symbol));
    }
    describing->code_bytes = (int64_t)cubin_code_bytes(&cubin);
    json_object_set_new(describing->image, "key",
                        json_sprintf("%#lx", cubin_summarise(&cubin).key));
    if (describing->detail == IMAGE_SYMBOLS)
        add_source(describing->image, data, size);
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
        .managed = strstr(line, ".attribute(.managed)"),
    };
    return true;
}

static void add_ptx_symbols(struct describing *describing, char *text)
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
        if (symbol.kind == CUBIN_KERNEL)
            add_kernel(describing, &symbol, 0, false);
        else
            add_variable(describing, &symbol);
        keys[symbol.kind] += hash_bytes(symbol.name, strlen(symbol.name));
    }
    json_object_set_new(describing->image, "key",
                        json_sprintf("%#lx", keys[CUBIN_KERNEL] ?: keys[CUBIN_VARIABLE]));
}

static void add_symbols(json_t *image, const struct fatbin_entry *entry, enum image_detail detail)
{
    void *mark = pool_mark();
    struct describing describing = {image, json_array(), json_array(), detail,
                                    .code_bytes = UNKNOWN};
    unsigned char *content = fatbin_unpack(entry);
    if (content && entry->kind == FATBIN_CUBIN)
        add_cubin_symbols(&describing, content, entry->size);
    else if (content)
        add_ptx_symbols(&describing, (char *)content);
    free(content);
    pool_release(mark);
    bool has_all = detail == IMAGE_SYMBOLS;
    json_object_update_new(
        image, JSON_OBJECT({has_all ? "kernels" : "large_kernels", describing.kernels},
                           {has_all ? "variables" : "large_variables", describing.variables},
                           {"damaged", json_object_get(image, "key") ? NULL : json_true()},
                           {"bytes", json_count(entry->kind == FATBIN_CUBIN ? (int64_t)entry->size
                                                                            : UNKNOWN)},
                           {"code_bytes", json_count(describing.code_bytes)},
                           {"kernel_count", json_count(describing.kernel_count)},
                           {"variable_count", json_count(describing.variable_count)},
                           {"variable_bytes", json_count(describing.variable_bytes)}));
}

static bool suits(const struct fatbin_entry *entry, unsigned architecture)
{
    return code_suits_gpu(entry->kind == FATBIN_CUBIN, entry->architecture, entry->suffix,
                          architecture);
}

// A cubin tells more than PTX, so one that was made from the PTX that the GPU would get stands in.
static uint64_t suitability(const struct fatbin_entry *entry, unsigned architecture,
                            unsigned usable_ptx)
{
    bool is_cubin = entry->kind == FATBIN_CUBIN;
    uint64_t rank = is_cubin;
    if (suits(entry, architecture))
        rank = is_cubin ? 4 : 2;
    else if (is_cubin && entry->architecture == usable_ptx)
        rank = 3;
    return rank << 33 | (uint64_t)entry->architecture << 1 | (*entry->suffix != '\0');
}

// Its payload is NULL if there is none.
static struct fatbin_entry choose_entry(struct fatbin fatbin, unsigned architecture)
{
    struct fatbin_entry entry, best = {0};
    unsigned usable_ptx = 0;
    for (struct fatbin again = fatbin; fatbin_next(&again, &entry);)
        if (entry.kind == FATBIN_PTX && suits(&entry, architecture) &&
            entry.architecture > usable_ptx)
            usable_ptx = entry.architecture;
    while (fatbin_next(&fatbin, &entry))
        if (!best.payload || suitability(&entry, architecture, usable_ptx) >
                                 suitability(&best, architecture, usable_ptx))
            best = entry;
    return best;
}

static void add_listing(json_t *image, struct fatbin fatbin)
{
    for (struct fatbin_entry entry; fatbin_next(&fatbin, &entry);) {
        bool is_cubin = entry.kind == FATBIN_CUBIN;
        json_array_append_new(
            json_object_get(image, "targets"),
            json_sprintf("%s_%u%s", is_cubin ? "sm" : "compute", entry.architecture, entry.suffix));
        json_array_append_new(member_or_new(image, is_cubin ? "sizes" : "ptx_sizes", json_array()),
                              json_count((int64_t)(entry.size % LARGEST_SYMBOL)));
    }
    if (fatbin.next != fatbin.end)
        json_object_set_new(image, "damaged", json_true());
}

json_t *describe_image(const void *data, size_t available, int architecture,
                       enum image_detail detail)
{
    struct fatbin fatbin = {0};
    struct fatbin_entry best = {FATBIN_CUBIN, 0, data, available, available, STORED_PLAIN};
    bool is_bare = available > SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0;
    if (!is_bare && !fatbin_open(&fatbin, data, available))
        return NULL;
    json_t *image = json_pack(
        "{s[] so}", "targets", "stored_bytes",
        json_count(is_bare ? (int64_t)available : fatbin.end - (const unsigned char *)data));
    add_listing(image, fatbin);
    if (!is_bare)
        best = choose_entry(fatbin, architecture);
    if (detail != IMAGE_LISTING && best.payload)
        add_symbols(image, &best, detail);
    return image;
}
