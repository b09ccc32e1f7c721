#include "binary/device_code.h"

#include "binary/declarations.h"
#include "binary/image.h"
#include "binary/symbol_names.h"
#include "common/procfs.h"

// __fatBinC_Wrapper_t, from the toolkit's fatbinary_section.h. The runtime registers one a module.
struct wrapper {
    uint32_t magic, version;
    uint64_t fatbin, unused;
};
enum { WRAPPER_MAGIC = 0x466243B1 };

// `address` is a wrapper's, or already the fatbin's.
static uint64_t fatbin_address(const struct binary *binary, uint64_t address)
{
    struct section bytes = binary_bytes_at(binary, address);
    struct wrapper wrapper = {0};
    if (bytes.size >= sizeof wrapper)
        memcpy(&wrapper, bytes.data, sizeof wrapper);
    if (wrapper.magic != WRAPPER_MAGIC)
        return address;
    return binary_pointer_at(binary, address + offsetof(struct wrapper, fatbin));
}

// Without debug information, the symbol table still lists each wrapper after its file's name.
static const char *source_from_symbols(struct binary *binary, uint64_t wrapper)
{
    const struct symbol_table *table = &binary->symbols;
    if (!binary->sources) {
        binary->sources = json_object();
        const char *file = "";
        for (const Elf64_Sym *symbol = table->entries;
             symbol && symbol < table->entries + table->count; symbol++) {
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE)
                file = symbol_name(table, symbol);
            else if (symbol->st_size == sizeof(struct wrapper) &&
                     ends_with(symbol_name(table, symbol), WRAPPER_NAME) && nvcc_source_stem(file))
                json_object_set_new(binary->sources, format("%lx", symbol->st_value),
                                    json_text(format("%s.cu", nvcc_source_stem(file))));
        }
    }
    return text_of(binary->sources, format("%lx", wrapper));
}

static void add_declarations(struct binary *binary, uint64_t wrapper, json_t *symbols)
{
    each_element(symbol, symbols) {
        json_t *declaration = find_declaration(binary, wrapper, text_of(symbol, "symbol"));
        json_object_update(symbol, declaration);
        json_decref(declaration);
    }
}

static json_t *describe(struct binary *binary, uint64_t address, int architecture,
                        bool with_symbols)
{
    uint64_t fatbin = fatbin_address(binary, address);
    struct section bytes = binary_bytes_at(binary, fatbin);
    json_t *image = describe_image(bytes.data, bytes.size, architecture, with_symbols);
    if (!image)
        return NULL;
    json_object_set_new(image, "address", json_sprintf("%#lx", address));
    json_object_set_new(image, "fatbin", json_sprintf("%#lx", fatbin));
    json_object_set_new(
        image, "source",
        json_text(source_of_image(binary, address) ?: source_from_symbols(binary, address)));
    add_declarations(binary, address, json_object_get(image, "kernels"));
    add_declarations(binary, address, json_object_get(image, "variables"));
    return image;
}

json_t *find_image(struct binary *binary, uint64_t address)
{
    return describe(binary, address, 0, false);
}

json_t *find_device_code(struct binary *binary, int architecture)
{
    struct section wrappers = binary_section(binary, ".nvFatBinSegment"),
                   fatbins = binary_section(binary, ".nv_fatbin");
    if (!wrappers.size)
        return NULL;
    json_t *code =
        json_pack("{sb sI}", "has_dwarf", binary->dwarf != NULL, "bytes", (json_int_t)fatbins.size);
    if (fatbins.size >> 20 >= MAX_INSPECTED_MIB)
        return code;
    json_t *images = member_or_new(code, "images", json_array());
    for (uint64_t offset = 0; offset + sizeof(struct wrapper) <= wrappers.size;
         offset += sizeof(uint64_t)) {
        // Other wrappers lead to the relocatable code that -rdc has already linked.
        if (fatbin_address(binary, wrappers.address + offset) - fatbins.address < fatbins.size)
            json_array_append_new(images,
                                  describe(binary, wrappers.address + offset, architecture, true));
    }
    return code;
}

json_t *read_saved_image(const char *path, int architecture)
{
    struct buffer content = {0};
    json_t *image = read_whole_file(path, &content)
                        ? describe_image(content.data, content.length, architecture, true)
                        : NULL;
    buffer_free(&content);
    return image;
}
