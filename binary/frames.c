#include "binary/frames.h"

#include <dwarf.h>
#include <stdlib.h>

#include "binary/symbol_names.h"

// A plain scan takes a millisecond on the largest libraries; an index would never pay for itself.
const Elf64_Sym *function_at(const struct binary *binary, uint64_t address)
{
    const struct symbol_table *table = &binary->symbols;
    const Elf64_Sym *found = NULL;
    for (const Elf64_Sym *symbol = table->entries; symbol && symbol < table->entries + table->count;
         symbol++)
        if (address - symbol->st_value < symbol->st_size &&
            ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            found = symbol; // of several names, the global one comes last
    return found;
}

static void enter_split_unit(Dwarf_Die *unit)
{
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.cu)
        *unit = split;
}

bool next_unit(const struct binary *binary, Dwarf_CU **position, Dwarf_Die *unit)
{
    if (dwarf_get_units(binary->dwarf, *position, position, NULL, NULL, unit, NULL) != 0)
        return false;
    enter_split_unit(unit);
    return true;
}

bool unit_at(const struct binary *binary, uint64_t address, Dwarf_Die *unit)
{
    if (!binary->dwarf)
        return false;
    if (dwarf_addrdie(binary->dwarf, address, unit)) {
        enter_split_unit(unit);
        return true;
    }
    // Clang writes no address table.
    for (Dwarf_CU *position = NULL; next_unit(binary, &position, unit);)
        if (dwarf_haspc(unit, address) == 1)
            return true;
    return false;
}

static void add_frame(json_t *frames, const char *symbol, const char *file, int64_t line)
{
    json_array_append_new(frames, json_pack("{so so so}", "function",
                                            json_text(without_signature(readable_name(symbol))),
                                            "file", json_text(file), "line",
                                            json_count(file && line ? line : UNKNOWN)));
}

static Dwarf_Word number_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

// Adds the inlined functions, and moves `file` and `line` out to the call in the real one.
static void add_inlined(json_t *frames, Dwarf_Die *unit, uint64_t address, const char **file,
                        int *line)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files = NULL;
    int count = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    dwarf_getsrcfiles(unit, &files, NULL);
    for (int i = 0; i < count; i++) {
        Dwarf_Attribute attribute;
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        const char *symbol =
            dwarf_formstring(dwarf_attr_integrate(&scopes[i], DW_AT_linkage_name, &attribute));
        add_frame(frames, symbol ?: dwarf_diename(&scopes[i]), *file, *line);
        *file = source_path(
            unit, dwarf_filesrc(files, number_attribute(&scopes[i], DW_AT_call_file), NULL, NULL));
        *line = (int)number_attribute(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
}

json_t *find_frames(struct binary *binary, uint64_t address)
{
    json_t *frames = json_array();
    const char *file = NULL;
    int line = 0;
    Dwarf_Die unit;
    Dwarf_Line *row = unit_at(binary, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    if (row) {
        file = source_path(&unit, dwarf_linesrc(row, NULL, NULL));
        dwarf_lineno(row, &line);
        add_inlined(frames, &unit, address, &file, &line);
    }
    const Elf64_Sym *function = function_at(binary, address);
    add_frame(frames, function ? symbol_name(&binary->symbols, function) : NULL, file, line);
    return frames;
}
