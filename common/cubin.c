#include "common/cubin.h"

#include "common/internal_kernels.h"
#include "common/text.h"

// Values that `cuobjdump -elf` prints as STO_CUDA_ENTRY, STO_CUDA_MANAGED, STT_CUDA_OBJECT and
// CUDA_GLOBAL.
enum {
    ENTRY_FLAG = 0x10,
    MANAGED_FLAG = 4,
    TYPE_CUDA_OBJECT = 13,
    SECTION_CUDA_GLOBAL = 0x70000007
};

static bool holds(const struct cubin *cubin, uint64_t offset, uint64_t size)
{
    return offset <= cubin->size && size <= cubin->size - offset;
}

bool cubin_section(const struct cubin *cubin, unsigned index, Elf64_Shdr *section)
{
    if (index >= cubin->header.e_shnum)
        return false;
    memcpy(section, cubin->data + cubin->header.e_shoff + index * sizeof *section, sizeof *section);
    return true;
}

const unsigned char *cubin_section_data(const struct cubin *cubin, const Elf64_Shdr *section)
{
    bool present =
        section->sh_type != SHT_NOBITS && holds(cubin, section->sh_offset, section->sh_size);
    return present ? cubin->data + section->sh_offset : NULL;
}

bool cubin_open(struct cubin *cubin, const void *data, size_t size)
{
    *cubin = (struct cubin){.data = data, .size = size};
    if (size < sizeof cubin->header || memcmp(data, ELFMAG "\2", SELFMAG + 1) != 0)
        return false;
    memcpy(&cubin->header, data, sizeof cubin->header);
    if (!holds(cubin, cubin->header.e_shoff, cubin->header.e_shnum * sizeof(Elf64_Shdr)))
        return false;
    for (unsigned i = 0; cubin_section(cubin, i, &cubin->symbols); i++) {
        if (cubin->symbols.sh_type != SHT_SYMTAB)
            continue;
        if (!cubin_section_data(cubin, &cubin->symbols) ||
            !cubin_section(cubin, cubin->symbols.sh_link, &cubin->names))
            return false;
        const unsigned char *names = cubin_section_data(cubin, &cubin->names);
        return names && cubin->names.sh_size && names[cubin->names.sh_size - 1] == '\0';
    }
    return false;
}

static bool section_is_named(const struct cubin *cubin, const Elf64_Shdr *section,
                             const char *prefix)
{
    Elf64_Shdr table;
    const unsigned char *names = cubin_section(cubin, cubin->header.e_shstrndx, &table)
                                     ? cubin_section_data(cubin, &table)
                                     : NULL;
    return names && section->sh_name + strlen(prefix) <= table.sh_size &&
           memcmp(names + section->sh_name, prefix, strlen(prefix)) == 0;
}

bool cubin_next_symbol(const struct cubin *cubin, struct cubin_symbol *symbol)
{
    while (++symbol->index < cubin->symbols.sh_size / sizeof(Elf64_Sym)) {
        Elf64_Sym entry;
        Elf64_Shdr section;
        memcpy(&entry, cubin->data + cubin->symbols.sh_offset + symbol->index * sizeof entry,
               sizeof entry);
        int type = ELF64_ST_TYPE(entry.st_info);
        if ((type != STT_FUNC && type != STT_OBJECT && type != TYPE_CUDA_OBJECT) ||
            entry.st_name >= cubin->names.sh_size || entry.st_shndx == SHN_UNDEF ||
            !cubin_section(cubin, entry.st_shndx, &section))
            continue;
        *symbol = (struct cubin_symbol){
            .name = (const char *)cubin->data + cubin->names.sh_offset + entry.st_name,
            .value = entry.st_value,
            .size = entry.st_size,
            .index = symbol->index,
            .section = entry.st_shndx,
            .kind = type != STT_FUNC              ? CUBIN_VARIABLE
                    : entry.st_other & ENTRY_FLAG ? CUBIN_KERNEL
                                                  : CUBIN_FUNCTION,
        };
        if (type == STT_FUNC)
            return true;
        if (section_is_named(cubin, &section, ".nv.global")) {
            symbol->zero_filled =
                section.sh_type == SHT_NOBITS || section.sh_type == SECTION_CUDA_GLOBAL;
            symbol->managed = entry.st_other & MANAGED_FLAG;
            return true;
        }
        if (section_is_named(cubin, &section, ".nv.constant3")) // __constant__ variables
            return true;
    }
    return false;
}

// cuobjdump calls these CUDA_INFO, EIFMT_SVAL, EIATTR_MIN_STACK_SIZE and EIATTR_EXIT_INSTR_OFFSETS.
enum { SECTION_INFO = 0x70000000, HAS_PAYLOAD = 4, STACK_SIZE = 0x12, EXIT_OFFSETS = 0x1C };

struct attribute {
    size_t next;
    unsigned kind, size;
    uint32_t words[2]; // the start of its payload
};

// Start with a zeroed one. Skips those that have no payload.
static bool next_attribute(const struct cubin *cubin, const Elf64_Shdr *info,
                           struct attribute *attribute)
{
    const unsigned char *data = cubin_section_data(cubin, info);
    for (size_t offset = attribute->next; data && offset + 4 <= info->sh_size; offset += 4) {
        uint16_t size;
        memcpy(&size, data + offset + 2, sizeof size);
        if (data[offset] != HAS_PAYLOAD)
            continue;
        if (size > info->sh_size - offset - 4)
            break;
        *attribute = (struct attribute){offset + 4 + size, data[offset + 1], size};
        memcpy(attribute->words, data + offset + 4,
               size < sizeof attribute->words ? size : sizeof attribute->words);
        return true;
    }
    return false;
}

bool cubin_kernel_is_empty(const struct cubin *cubin, const struct cubin_symbol *kernel)
{
    enum { INSTRUCTION = 16, LARGEST_EMPTY = 256 };
    Elf64_Shdr info;
    for (unsigned i = 0; kernel->size <= LARGEST_EMPTY && cubin_section(cubin, i, &info); i++) {
        if (info.sh_type != SECTION_INFO || info.sh_info != kernel->section)
            continue;
        for (struct attribute exits = {0}; next_attribute(cubin, &info, &exits);)
            if (exits.kind == EXIT_OFFSETS)
                return exits.size == sizeof *exits.words && exits.words[0] <= INSTRUCTION;
    }
    return false;
}

void cubin_each_stack(const struct cubin *cubin,
                      void (*visit)(unsigned symbol, uint32_t bytes, void *data), void *data)
{
    Elf64_Shdr info;
    for (unsigned i = 0; cubin_section(cubin, i, &info); i++) {
        if (info.sh_type != SECTION_INFO || info.sh_info)
            continue;
        for (struct attribute stack = {0}; next_attribute(cubin, &info, &stack);)
            if (stack.kind == STACK_SIZE && stack.size == sizeof stack.words &&
                stack.words[1] != UINT32_MAX)
                visit(stack.words[0], stack.words[1], data);
    }
}

uint64_t cubin_code_bytes(const struct cubin *cubin)
{
    uint64_t bytes = 0;
    Elf64_Shdr section;
    for (unsigned i = 0; cubin_section(cubin, i, &section); i++)
        if (section.sh_flags & SHF_EXECINSTR && section_is_named(cubin, &section, ".text.") &&
            cubin_section_data(cubin, &section))
            bytes += section.sh_size;
    return bytes;
}

static bool may_need_zero_fill_kernel(const struct cubin_symbol *symbol)
{
    return symbol->zero_filled && zero_fill_takes_kernel(symbol->size, symbol->managed, false);
}

void append_zero_fill(struct buffer *list, struct listed_zero_fill variable)
{
    buffer_append(list, &variable.bytes, sizeof variable.bytes);
    buffer_append(list, &variable.managed, 1);
    buffer_append_text(list, variable.name);
}

struct listed_zero_fill next_zero_fill(const char **next)
{
    struct listed_zero_fill variable;
    memcpy(&variable.bytes, *next, sizeof variable.bytes);
    variable.managed = (*next)[sizeof variable.bytes];
    variable.name = *next + sizeof variable.bytes + 1;
    *next = variable.name + strlen(variable.name) + 1;
    return variable;
}

// A linked cubin leaves undefined only the functions that the driver supplies.
static bool has_undefined_function(const struct cubin *cubin)
{
    for (size_t i = 1; i < cubin->symbols.sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym entry;
        memcpy(&entry, cubin->data + cubin->symbols.sh_offset + i * sizeof entry, sizeof entry);
        if (entry.st_shndx == SHN_UNDEF && ELF64_ST_TYPE(entry.st_info) == STT_FUNC)
            return true;
    }
    return false;
}

struct cubin_summary cubin_summarise(const struct cubin *cubin)
{
    struct cubin_summary summary = {.calls_driver = has_undefined_function(cubin)};
    uint64_t variables_key = 0;
    for (struct cubin_symbol symbol = {0}; cubin_next_symbol(cubin, &symbol);) {
        if (symbol.kind == CUBIN_KERNEL) {
            summary.kernels++;
            summary.key += hash_bytes(symbol.name, strlen(symbol.name));
        } else if (symbol.kind == CUBIN_VARIABLE) {
            summary.variables++;
            summary.variable_bytes += symbol.size;
            variables_key += hash_bytes(symbol.name, strlen(symbol.name));
        } else if (strstr(symbol.name, "cudaCDP")) {
            summary.launches_from_device = true;
        }
    }
    if (!summary.kernels)
        summary.key = variables_key;
    return summary;
}

struct module_description describe_module(const void *data, size_t size, struct buffer *zero_fills)
{
    struct cubin cubin;
    struct module_record record = {.bytes = present((int64_t)size)};
    if (!cubin_open(&cubin, data, size))
        return (struct module_description){record, .calls_driver = true};
    struct cubin_summary summary = cubin_summarise(&cubin);
    record.key = summary.key;
    record.device_runtime = summary.launches_from_device;
    record.kernels = present((int64_t)summary.kernels);
    record.variables = present((int64_t)summary.variables);
    record.variable_bytes = present((int64_t)summary.variable_bytes);
    for (struct cubin_symbol symbol = {0}; cubin_next_symbol(&cubin, &symbol);) {
        if (may_need_zero_fill_kernel(&symbol))
            append_zero_fill(zero_fills,
                             (struct listed_zero_fill){symbol.name, symbol.size, symbol.managed});
    }
    return (struct module_description){record, summary.calls_driver};
}
