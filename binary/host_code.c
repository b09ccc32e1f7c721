#include "binary/host_code.h"

#include "binary/call_sites.h"
#include "binary/declarations.h"
#include "binary/frames.h"
#include "binary/symbol_names.h"

enum { MAX_ROWS = 400, MAX_PLACES = 64 };

#define STATIC_INITIALISER "__static_initialization_and_destruction"

// Says whether `file` is a header, and so was added.
static bool add_place(json_t *places, const char *source, const char *file)
{
    if (!source || !file || same_text(file, source) || is_nvcc_temporary(file))
        return false;
    json_t *place = JSON_OBJECT({"unit", json_text(source)}, {"file", json_text(file)});
    bool known = json_array_size(places) >= MAX_PLACES;
    each_element(other, places)
        known |= json_equal(other, place);
    json_array_append(known ? NULL : places, place);
    json_decref(place);
    return true;
}

// The line that declares the object, and not one in a constructor that was inlined there.
static const char *initialised_in(struct binary *binary, uint64_t address)
{
    json_t *frames = find_frames(binary, address);
    const char *file = NULL;
    each_element(frame, frames)
        if (!file && (strstr(text_of(frame, "function") ?: "", STATIC_INITIALISER) ||
                      frame_index + 1 == json_array_size(frames)))
            file = text_of(frame, "file");
    json_decref(frames);
    return file;
}

static void add_rows(json_t *places, struct binary *binary, Dwarf_Die *unit,
                     const Elf64_Sym *function)
{
    Dwarf_Lines *rows;
    size_t count = 0, examined = 0;
    const char *source = source_of_unit(unit), *last = NULL;
    dwarf_getsrclines(unit, &rows, &count);
    for (size_t i = 0; i < count && examined < MAX_ROWS; i++) {
        Dwarf_Addr address;
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        const char *file = dwarf_linesrc(row, NULL, NULL);
        if (dwarf_lineaddr(row, &address) != 0 ||
            address - function->st_value >= function->st_size || file == last)
            continue;
        last = file;
        examined++;
        add_place(places, source, initialised_in(binary, address));
    }
}

// Without optimisation, _GLOBAL__sub_I_ only calls the function that does the work.
static const Elf64_Sym *initialiser_called_by(const struct binary *binary,
                                              const Elf64_Sym *function)
{
    const Elf64_Sym *before = function_at(binary, function->st_value - 1);
    return before && strstr(symbol_name(&binary->symbols, before), STATIC_INITIALISER) ? before
                                                                                       : NULL;
}

static json_t *find_constructors(struct binary *binary)
{
    json_t *constructors = json_array();
    struct section table = binary_section(binary, ".init_array");
    for (uint64_t offset = 0; offset + sizeof(uint64_t) <= table.size; offset += sizeof(uint64_t)) {
        void *mark = pool_mark();
        Dwarf_Die unit;
        const Elf64_Sym *function =
            function_at(binary, binary_pointer_at(binary, table.address + offset));
        if (function && !strstr(symbol_name(&binary->symbols, function), "cudaRegisterAll") &&
            unit_at(binary, function->st_value, &unit)) {
            json_t *places = json_array();
            add_rows(places, binary, &unit, initialiser_called_by(binary, function) ?: function);
            json_array_append_new(
                constructors,
                JSON_OBJECT({"unit", json_text(source_of_unit(&unit))}, {"headers", places}));
        }
        pool_release(mark);
    }
    return constructors;
}

struct import_search {
    struct binary *binary;
    struct map providers; // by symbol: the library's entry in the answer
};

static void note_call(uint64_t address, const char *symbol, void *data)
{
    struct import_search *search = data;
    json_t *library = *map_text(&search->providers, symbol),
           *places = json_object_get(library, "headers");
    Dwarf_Die unit;
    if (!library || json_array_size(places) >= MAX_PLACES)
        return;
    Dwarf_Line *row =
        unit_at(search->binary, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    if (!row || !add_place(places, source_of_unit(&unit),
                           source_path(&unit, dwarf_linesrc(row, NULL, NULL))))
        json_object_set_new(library, "called_elsewhere", json_true());
}

static void add_provider(struct import_search *search, struct map *imports,
                         const struct binary_id *id, json_t *entry)
{
    struct binary *library = binary_open(id, search->binary->sysroot);
    struct symbol_table exports =
        library ? symbol_table_of(library->elf, SHT_DYNSYM) : (struct symbol_table){0};
    for (size_t i = 0; i < exports.count; i++) {
        const char *name = symbol_name(&exports, &exports.entries[i]);
        if (exports.entries[i].st_shndx != SHN_UNDEF && *map_text(imports, name) &&
            !*map_text(&search->providers, name))
            *map_text(&search->providers, name) = entry;
    }
    binary_close(library);
}

// A versioned import names its library, so that library need not be on this machine.
static const char *library_of_import(const struct binary *binary, size_t index)
{
    struct section versions = binary_section(binary, ".gnu.version"),
                   needs = binary_section(binary, ".gnu.version_r");
    struct symbol_table symbols = symbol_table_of(binary->elf, SHT_DYNSYM);
    Elf64_Half version;
    Elf64_Verneed need = {.vn_next = 1};
    if ((index + 1) * sizeof version > versions.size)
        return NULL;
    memcpy(&version, versions.data + index * sizeof version, sizeof version);
    for (size_t offset = 0; need.vn_next && offset + sizeof need <= needs.size;
         offset += need.vn_next) {
        Elf64_Vernaux entry = {.vna_next = 1};
        memcpy(&need, needs.data + offset, sizeof need);
        for (size_t at = offset + need.vn_aux; entry.vna_next && at + sizeof entry <= needs.size;
             at += entry.vna_next) {
            memcpy(&entry, needs.data + at, sizeof entry);
            if (entry.vna_other == version)
                return elf_strptr(binary->elf, symbols.names, need.vn_file);
        }
    }
    return NULL;
}

static json_t *find_library_users(struct binary *binary, const binary_list *needed)
{
    json_t *libraries = json_object();
    struct import_search search = {binary};
    struct map imports = {0};
    struct symbol_table symbols = symbol_table_of(binary->elf, SHT_DYNSYM);
    each(library, *needed)
        json_object_set_new(libraries, library->name, json_pack("{s[]}", "headers"));
    bool has_unversioned = false;
    for (size_t i = 1; i < symbols.count; i++) {
        if (symbols.entries[i].st_shndx != SHN_UNDEF)
            continue;
        const char *name = symbol_name(&symbols, &symbols.entries[i]),
                   *library = library_of_import(binary, i);
        if (library)
            *map_text(&search.providers, name) = json_object_get(libraries, library);
        else
            *map_text(&imports, name) = binary;
        has_unversioned |= !library && ELF64_ST_BIND(symbols.entries[i].st_info) != STB_WEAK;
    }
    each(library, *needed)
        if (has_unversioned)
            add_provider(&search, &imports, library->file,
                         json_object_get(libraries, library->name));
    if (needed->count)
        each_import_call(binary, note_call, &search);
    return libraries;
}

json_t *find_host_code(struct binary *binary, const binary_list *needed)
{
    if (!binary->dwarf)
        return NULL;
    void *mark = pool_mark();
    json_t *code = JSON_OBJECT({"constructors", find_constructors(binary)},
                               {"libraries", find_library_users(binary, needed)});
    pool_release(mark);
    return code;
}
