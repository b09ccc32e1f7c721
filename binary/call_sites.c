#include "binary/call_sites.h"

enum {
    X86_CALL = 0xE8,
    X86_INDIRECT = 0xFF,
    X86_CALL_THROUGH = 0x15,
    X86_JUMP_THROUGH = 0x25,
    ARM_BL = 0x25
};

struct imports {
    const struct binary *binary;
    struct map by_slot; // the symbol behind each entry of the global offset table
    uint64_t first_slot, last_slot, first_stub, last_stub;
};

static int32_t word_at(const unsigned char *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static void index_slots(struct imports *imports, const char *section_name)
{
    struct section section = binary_section(imports->binary, section_name);
    struct symbol_table symbols = symbol_table_of(imports->binary->elf, SHT_DYNSYM);
    Elf64_Rela relocation;
    for (size_t offset = 0; offset + sizeof relocation <= section.size;
         offset += sizeof relocation) {
        memcpy(&relocation, section.data + offset, sizeof relocation);
        size_t index = ELF64_R_SYM(relocation.r_info);
        if (!index || index >= symbols.count || symbols.entries[index].st_shndx != SHN_UNDEF)
            continue;
        *map_number(&imports->by_slot, (int64_t)relocation.r_offset) =
            (void *)symbol_name(&symbols, &symbols.entries[index]);
        imports->first_slot =
            relocation.r_offset < imports->first_slot ? relocation.r_offset : imports->first_slot;
        imports->last_slot =
            relocation.r_offset > imports->last_slot ? relocation.r_offset : imports->last_slot;
    }
}

static const char *symbol_in_slot(struct imports *imports, uint64_t slot)
{
    return slot >= imports->first_slot && slot <= imports->last_slot
               ? *map_number(&imports->by_slot, (int64_t)slot)
               : NULL;
}

// A linkage stub jumps through a slot: "jmp *slot(%rip)", or "adrp x16, page; ldr x17, [x16,
// offset]".
static const char *symbol_behind_stub(struct imports *imports, uint64_t stub, bool arm)
{
    if (stub < imports->first_stub || stub > imports->last_stub)
        return NULL;
    struct section code = binary_bytes_at(imports->binary, stub);
    for (size_t i = 0; i <= 5 && i + 8 <= code.size; i += arm ? 4 : 1) { // past any landing pad
        uint32_t first = word_at(code.data + i), second = word_at(code.data + i + 4);
        if (!arm && code.data[i] == X86_INDIRECT && code.data[i + 1] == X86_JUMP_THROUGH)
            return symbol_in_slot(imports, stub + i + 6 + word_at(code.data + i + 2));
        if (arm && (first & 0x9F00001F) == 0x90000010) {
            uint64_t pages = (first >> 5 & 0x7FFFF) << 2 | (first >> 29 & 3);
            return symbol_in_slot(imports, ((stub + i) & ~UINT64_C(0xFFF)) + (pages << 12) +
                                               UINT64_C(8) * (second >> 10 & 0xFFF));
        }
    }
    return NULL;
}

static const char *symbol_called_at(struct imports *imports, const unsigned char *code,
                                    uint64_t address, bool arm)
{
    if (arm) {
        uint32_t word = word_at(code);
        return word >> 26 == ARM_BL
                   ? symbol_behind_stub(imports, address + (int64_t)((int32_t)(word << 6) >> 4),
                                        true)
                   : NULL;
    }
    if (code[0] == X86_CALL)
        return symbol_behind_stub(imports, address + 5 + word_at(code + 1), false);
    return code[0] == X86_INDIRECT && code[1] == X86_CALL_THROUGH
               ? symbol_in_slot(imports, address + 6 + word_at(code + 2))
               : NULL;
}

// Other bytes that look like a call would have to hit a stub exactly, so nothing is disassembled.
void each_import_call(const struct binary *binary,
                      void (*visit)(uint64_t address, const char *symbol, void *data), void *data)
{
    static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got"};
    struct imports imports = {binary, .first_slot = UINT64_MAX, .first_stub = UINT64_MAX};
    struct section text = binary_section(binary, ".text");
    bool arm = elf64_getehdr(binary->elf)->e_machine == EM_AARCH64;
    if (text.size >> 20 >= MAX_SCANNED_MIB)
        return;
    index_slots(&imports, ".rela.plt");
    index_slots(&imports, ".rela.dyn");
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++) {
        struct section stubs = binary_section(binary, stub_sections[i]);
        imports.first_stub =
            stubs.size && stubs.address < imports.first_stub ? stubs.address : imports.first_stub;
        imports.last_stub = stubs.address + stubs.size > imports.last_stub
                                ? stubs.address + stubs.size
                                : imports.last_stub;
    }
    for (uint64_t offset = 0; offset + 6 <= text.size; offset += arm ? 4 : 1) {
        const char *symbol =
            symbol_called_at(&imports, text.data + offset, text.address + offset, arm);
        if (symbol)
            visit(text.address + offset, symbol, data);
    }
}
