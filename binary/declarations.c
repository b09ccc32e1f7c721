#include "binary/declarations.h"

#include <dwarf.h>

#include "binary/frames.h"
#include "binary/symbol_names.h"

enum { MAX_NESTING = 64 };

const char *source_of_unit(Dwarf_Die *unit)
{
    const char *name = dwarf_diename(unit), *stem = name ? nvcc_source_stem(name) : NULL;
    if (!stem)
        return source_path(unit, name);
    Dwarf_Files *files;
    size_t count = 0;
    const char *other = NULL; // nvcc -x cu takes any ending
    dwarf_getsrcfiles(unit, &files, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = dwarf_filesrc(files, i, NULL, NULL),
                   *ending = path ? strrchr(path, '.') : NULL;
        if (!ending || !starts_with(ending, ".c") ||
            !same_text(file_name(path), format("%s%s", stem, ending)))
            continue;
        if (same_text(ending, ".cu"))
            return source_path(unit, path);
        other = same_text(ending, ".cuh") ? other : path;
    }
    return other ? source_path(unit, other) : format("%s.cu", stem);
}

static uint64_t static_address(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    bool found = dwarf_attr(variable, DW_AT_location, &attribute) &&
                 dwarf_getlocation(&attribute, &operations, &count) == 0;
    if (!found || count != 1)
        return 0;
    // Split DWARF keeps addresses in a table.
    Dwarf_Attribute entry;
    Dwarf_Addr address = operations->atom == DW_OP_addr ? operations->number : 0;
    if (operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index)
        if (dwarf_getlocation_attr(&attribute, operations, &entry) == 0)
            dwarf_formaddr(&entry, &address);
    return address;
}

// Unlike dwarf_decl_file, this takes a split unit's own table of files.
static const char *declaring_file(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    bool found =
        dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &index) == 0 &&
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
        dwarf_getsrcfiles(&unit, &files, NULL) == 0;
    return found ? dwarf_filesrc(files, index, NULL, NULL) : NULL;
}

static void add_declaration(json_t *names, Dwarf_Die *unit, Dwarf_Die *entry, const char *name)
{
    int line = 0;
    const char *file = name && !json_object_get(names, name) ? declaring_file(entry) : NULL;
    if (file && !is_nvcc_temporary(file) && dwarf_decl_line(entry, &line) == 0)
        json_object_set_new_nocheck(
            names, name,
            json_pack("{so si}", "file", json_text(source_path(unit, file)), "line", line));
}

// Indexes by linkage name and by qualified name: static entities have no linkage name.
static void index_scope(json_t *indexed, Dwarf_Die *unit, Dwarf_Die *scope, const char *prefix,
                        int depth)
{
    json_t *names = json_object_get(indexed, "names");
    Dwarf_Die entry;
    for (int end = dwarf_child(scope, &entry); !end && depth < MAX_NESTING;
         end = dwarf_siblingof(&entry, &entry)) {
        Dwarf_Attribute attribute;
        int tag = dwarf_tag(&entry);
        const char *name = dwarf_diename(&entry);
        if (tag == DW_TAG_namespace) {
            bool added_by_nvcc = name && starts_with(name, "_INTERNAL_");
            name = name && !starts_with(name, "_GLOBAL__N_") ? name : "(anonymous namespace)";
            if (depth || (!same_text(name, "std") && !same_text(name, "__gnu_cxx")))
                index_scope(indexed, unit, &entry,
                            added_by_nvcc ? prefix : join(prefix, "::", name), depth + 1);
        } else if (tag == DW_TAG_variable && same_text(name, WRAPPER_NAME)) {
            json_object_set_new(indexed, "image", json_sprintf("%#lx", static_address(&entry)));
        } else if ((tag == DW_TAG_variable || tag == DW_TAG_subprogram) && name) {
            add_declaration(
                names, unit, &entry,
                dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute)));
            if (!dwarf_hasattr(&entry, DW_AT_specification) &&
                !dwarf_hasattr(&entry, DW_AT_abstract_origin))
                add_declaration(
                    names, unit, &entry,
                    join(prefix, "::", tag == DW_TAG_subprogram ? short_name(name) : name));
        }
    }
}

static json_t *nvcc_units(struct binary *binary)
{
    if (binary->units || !binary->dwarf)
        return binary->units;
    binary->units = json_array();
    Dwarf_Die unit;
    for (Dwarf_CU *position = NULL; next_unit(binary, &position, &unit);) {
        if (!nvcc_source_stem(dwarf_diename(&unit) ?: ""))
            continue;
        void *mark = pool_mark();
        json_t *indexed =
            json_pack("{so s{}}", "source", json_text(source_of_unit(&unit)), "names");
        index_scope(indexed, &unit, &unit, NULL, 0);
        json_array_append_new(binary->units, indexed);
        pool_release(mark);
    }
    return binary->units;
}

static json_t *unit_of_image(struct binary *binary, uint64_t image)
{
    json_t *units = nvcc_units(binary);
    each_element(unit, units)
        if (image && address_of(unit, "image") == image)
            return unit;
    return NULL;
}

const char *source_of_image(struct binary *binary, uint64_t image)
{
    return text_of(unit_of_image(binary, image), "source");
}

static json_t *declaration_in(const json_t *unit, const char *symbol, const char *name)
{
    const json_t *names = json_object_get(unit, "names");
    json_t *declaration = json_object_get(names, symbol) ?: json_object_get(names, name) ?: json_object_get(names, short_name(name));
    if (declaration)
        json_object_set(declaration, "unit", json_object_get(unit, "source"));
    return declaration;
}

json_t *find_declaration(struct binary *binary, uint64_t image, const char *symbol)
{
    if (!binary->dwarf)
        return NULL;
    const char *name = readable_name(symbol), *source = source_in_symbol(symbol);
    json_t *own_unit = unit_of_image(binary, image), *found = NULL;
    if (own_unit)
        return json_copy(declaration_in(own_unit, symbol, name));
    // With -rdc one module holds many files. A static symbol names its own.
    each_element(unit, binary->units) {
        json_t *declaration = declaration_in(unit, symbol, name);
        if (declaration && source && same_text(source, file_name(text_of(unit, "source"))))
            return json_copy(declaration);
        if (declaration && found &&
            !same_text(text_of(declaration, "file"), text_of(found, "file")) && source)
            return NULL;
        found = found ?: declaration;
    }
    return json_copy(found);
}
