#include "binary/device_code.h"

#include "binary/declarations.h"
#include "binary/fatbin.h"
#include "binary/image.h"
#include "binary/symbol_names.h"
#include "common/cubin.h"
#include "common/procfs.h"

// `address` is a wrapper's, or already the fatbin's.
static uint64_t fatbin_address(const struct binary *binary, uint64_t address)
{
    struct section bytes = binary_bytes_at(binary, address);
    struct fatbin_wrapper wrapper = {0};
    if (bytes.size >= sizeof wrapper)
        memcpy(&wrapper, bytes.data, sizeof wrapper);
    if (memcmp(&wrapper, WRAPPER_MAGIC, sizeof wrapper.magic) != 0)
        return address;
    return binary_pointer_at(binary, address + offsetof(struct fatbin_wrapper, fatbin));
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
            else if (symbol->st_size == sizeof(struct fatbin_wrapper) &&
                     ends_with(symbol_name(table, symbol), WRAPPER_NAME) && nvcc_source_stem(file))
                json_object_set_new(binary->sources, format("%lx", symbol_address(binary, symbol)),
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

json_t *find_image(struct binary *binary, uint64_t address, int architecture,
                   enum image_detail detail)
{
    uint64_t fatbin = fatbin_address(binary, address);
    struct section bytes = binary_bytes_at(binary, fatbin);
    json_t *image = describe_image(bytes.data, bytes.size, architecture, detail);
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

struct search {
    struct binary *binary;
    int architecture;
    enum image_detail detail;
    struct section fatbins;
    json_t *images;
    struct map registered;
};

// Gives NULL, and adds nothing, if there is no image at the address.
static json_t *add_image(const struct search *search, uint64_t address)
{
    void *mark = pool_mark();
    json_t *image = find_image(search->binary, address, search->architecture, search->detail);
    pool_release(mark);
    json_array_append_new(search->images, image);
    return image;
}

// Gives false if a wrapper leads to no image.
static bool add_registered_images(struct search *search, struct section wrappers)
{
    bool is_whole = true;
    for (uint64_t offset = 0; offset + sizeof(struct fatbin_wrapper) <= wrappers.size;
         offset += sizeof(uint64_t)) {
        // Other wrappers lead to the relocatable code that -rdc has already linked.
        uint64_t fatbin = fatbin_address(search->binary, wrappers.address + offset);
        if (fatbin - search->fatbins.address >= search->fatbins.size)
            continue;
        struct fatbin_wrapper wrapper;
        memcpy(&wrapper, wrappers.data + offset, sizeof wrapper);
        json_t *image = add_image(search, wrappers.address + offset);
        if (wrapper.version == WRAPPER_OF_LINKED_CODE)
            json_object_set_new(image, "linked", json_true());
        is_whole &= image != NULL;
        *map_number(&search->registered, (int64_t)fatbin) = search;
    }
    return is_whole;
}

// The runtime knows nothing of these. A library hands them to the driver itself, as it needs them.
static void add_unregistered_images(const struct search *search)
{
    if (!search->fatbins.size)
        return;
    const unsigned char *start = search->fatbins.data, *end = start + search->fatbins.size;
    for (const unsigned char *next = start;
         (next = memmem(next, end - next, FATBIN_MAGIC, strlen(FATBIN_MAGIC)));) {
        struct fatbin fatbin;
        uint64_t address = search->fatbins.address + (next - start);
        bool is_one = fatbin_open(&fatbin, next, end - next);
        if (is_one && !find_number(&search->registered, (int64_t)address))
            json_object_set_new(add_image(search, address), "unregistered", json_true());
        next = is_one ? fatbin.end : next + 1;
    }
}

static json_t *read_bare_cubin(const struct binary *binary)
{
    size_t size;
    const char *bytes = elf_rawfile(binary->elf, &size);
    json_t *image = describe_image(bytes, size, 0, IMAGE_SYMBOLS);
    json_object_set_new(image, "unregistered", json_true());
    return json_pack("{s[o*]}", "images", image);
}

json_t *find_device_code(struct binary *binary, int architecture, enum large_libraries large)
{
    if (elf64_getehdr(binary->elf)->e_machine == EM_CUDA)
        return read_bare_cubin(binary);
    struct section wrappers = binary_section(binary, ".nvFatBinSegment"),
                   relocatable = binary_section(binary, "__nv_relfatbin");
    struct search search = {binary, architecture, IMAGE_SYMBOLS,
                            binary_section(binary, ".nv_fatbin")};
    bool awaits_linking = binary->is_object && !search.fatbins.size && relocatable.size;
    if (awaits_linking)
        search.fatbins = relocatable;
    if (!wrappers.size && !search.fatbins.size)
        return NULL;
    json_t *code = JSON_OBJECT({"has_dwarf", json_boolean(binary->dwarf)},
                               {"bytes", json_count((int64_t)search.fatbins.size)},
                               {"relocatable_bytes", json_count((int64_t)relocatable.size)},
                               {"awaits_linking", awaits_linking ? json_true() : NULL});
    bool is_large = search.fatbins.size >> 20 >= LARGE_LIBRARY_MIB;
    if (is_large && large == SKIP_LARGE)
        return code;
    if (is_large && large == SUMMARISE_LARGE && !binary->dwarf)
        search.detail = IMAGE_SUMMARY;
    search.images = member_or_new(code, "images", json_array());
    if (!add_registered_images(&search, wrappers))
        json_object_set_new(code, "damaged", json_true());
    add_unregistered_images(&search);
    return code;
}

json_t *read_saved_image(const char *path, int architecture)
{
    struct buffer content = {0};
    json_t *image = read_whole_file(path, &content)
                        ? describe_image(content.data, content.length, architecture, IMAGE_SYMBOLS)
                        : NULL;
    buffer_free(&content);
    return image;
}
