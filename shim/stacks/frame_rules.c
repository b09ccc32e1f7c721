#include "shim/stacks/frame_rules.h"

// DWARF's DW_EH_PE_*, DW_CFA_* and DW_OP_* values.
enum { ULEB = 1, U16, U32, U64, SLEB = 9, S16, S32, S64, FROM_HERE = 0x10, FROM_TABLE = 0x30 };
enum {
    ADVANCE = 0x40,
    SAVED_AT = 0x80,
    RESTORE = 0xC0
}; // these hold their operand in the low bits
enum {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    SAVED_AT_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    IN_REGISTER = 0x09,
    REMEMBER_STATE = 0x0A,
    RESTORE_STATE = 0x0B,
    FRAME_IS = 0x0C,
    FRAME_REGISTER_IS = 0x0D,
    FRAME_OFFSET_IS = 0x0E,
    FRAME_EXPRESSION = 0x0F,
    SAVED_AT_EXPRESSION = 0x10,
    SAVED_AT_SIGNED = 0x11,
    TOGGLE_POINTER_SIGNING = 0x2D,
    ARGUMENTS_SIZE = 0x2E,
};
enum { DEREFERENCE = 0x06, FIRST_REGISTER_PLUS_OFFSET = 0x70 };

// Bytes inside one loaded segment. Reading past them gives zeros and sets `failed`.
struct bytes {
    uintptr_t next, end;
    bool failed;
};

// A frame description, with what its common entry says.
struct description {
    struct bytes common_instructions, instructions;
    uintptr_t start, size;
    uint64_t code_unit;
    int64_t data_unit;
    unsigned address_encoding;
    bool has_augmentation, is_signal_frame;
};

static struct bytes bytes_at(const struct object *object, uintptr_t address)
{
    const ElfW(Phdr) *segment = segment_at(object, address);
    if (!segment || !(segment->p_flags & PF_R))
        return (struct bytes){.failed = true};
    return (struct bytes){address, object->base + segment->p_vaddr + segment->p_memsz};
}

static struct bytes take_bytes(struct bytes *in, uint64_t count)
{
    in->failed |= count > in->end - in->next;
    if (in->failed)
        return (struct bytes){.failed = true};
    in->next += count;
    return (struct bytes){in->next - count, in->next};
}

static uint64_t take_fixed(struct bytes *in, unsigned size)
{
    uint64_t value = 0;
    struct bytes field = take_bytes(in, size);
    for (; field.end > field.next; field.end--)
        // NOLINTNEXTLINE(*NullDereference): an empty field is never entered
        value = value << 8 | *(const unsigned char *)(field.end - 1);
    return value;
}

static uint64_t take_leb128(struct bytes *in, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = take_fixed(in, 1);
        value |= (byte & 0x7F) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t take_unsigned(struct bytes *in)
{
    return take_leb128(in, false);
}

static int64_t take_signed(struct bytes *in)
{
    return (int64_t)take_leb128(in, true);
}

static uint64_t take_encoded(struct bytes *in, unsigned encoding)
{
    uintptr_t origin = (encoding & 0x70) == FROM_HERE ? in->next : 0;
    switch (encoding & 0x0F) {
    case ULEB:
    case SLEB:
        return origin + take_leb128(in, (encoding & 0x0F) == SLEB);
    case U16:
        return origin + take_fixed(in, 2);
    case S16:
        return origin + (int16_t)take_fixed(in, 2);
    case U32:
        return origin + take_fixed(in, 4);
    case S32:
        return origin + (int32_t)take_fixed(in, 4);
    default:
        return origin + take_fixed(in, 8);
    }
}

static struct bytes entry_at(const struct object *object, uintptr_t address)
{
    struct bytes in = bytes_at(object, address);
    return take_bytes(&in, take_fixed(&in, 4));
}

// Searches the sorted table in .eh_frame_hdr. Gives 0 if there is none.
static uintptr_t search_table(const struct object *object, uintptr_t address)
{
    const ElfW(Phdr) *segment = object->segments, *end = segment + object->segment_count;
    while (segment < end && segment->p_type != PT_GNU_EH_FRAME)
        segment++;
    if (segment == end)
        return 0;
    uintptr_t table = object->base + segment->p_vaddr;
    struct bytes in = bytes_at(object, table);
    take_fixed(&in, 1); // the version
    unsigned pointer_encoding = take_fixed(&in, 1), count_encoding = take_fixed(&in, 1);
    if (take_fixed(&in, 1) != (FROM_TABLE | S32))
        return 0;
    take_encoded(&in, pointer_encoding);
    struct row {
        int32_t start, description;
    };
    uint32_t low = 0, high = take_encoded(&in, count_encoding);
    const struct row *rows = (const struct row *)take_bytes(&in, high * sizeof *rows).next;
    while (rows && low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table + rows[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? table + rows[low - 1].description : 0;
}

static bool read_common_entry(struct bytes in, struct description *description)
{
    take_fixed(&in, 4); // the id
    unsigned version = take_fixed(&in, 1);
    struct bytes letters = in;
    while (take_fixed(&in, 1))
        continue;
    description->code_unit = take_unsigned(&in);
    description->data_unit = take_signed(&in);
    unsigned return_column = version == 1 ? take_fixed(&in, 1) : take_unsigned(&in);
    description->has_augmentation = take_fixed(&letters, 1) == 'z';
    struct bytes data = take_bytes(&in, description->has_augmentation ? take_unsigned(&in) : 0);
    for (unsigned letter; description->has_augmentation && (letter = take_fixed(&letters, 1));) {
        if (letter == 'R')
            description->address_encoding = take_fixed(&data, 1);
        else if (letter == 'P')
            take_encoded(&data, take_fixed(&data, 1));
        else if (letter == 'L')
            take_fixed(&data, 1);
        description->is_signal_frame |= letter == 'S';
    }
    description->common_instructions = in;
    return !in.failed && !data.failed && return_column == RETURN_ADDRESS;
}

static bool read_description(const struct object *object, uintptr_t address,
                             struct description *description)
{
    struct bytes in = entry_at(object, search_table(object, address));
    uintptr_t common_entry = in.next;
    common_entry -= take_fixed(&in, 4);
    if (in.failed || !read_common_entry(entry_at(object, common_entry), description))
        return false;
    description->start = take_encoded(&in, description->address_encoding);
    description->size = take_encoded(&in, description->address_encoding & 0x0F);
    if (description->has_augmentation)
        take_bytes(&in, take_unsigned(&in));
    description->instructions = in;
    return !in.failed && address - description->start < description->size;
}

// Signal frames and realigned stacks use only "a register plus an offset", perhaps dereferenced.
static struct register_rule take_expression(struct bytes *in, bool gives_address)
{
    struct bytes expression = take_bytes(in, take_unsigned(in));
    uint64_t base = take_fixed(&expression, 1) - FIRST_REGISTER_PLUS_OFFSET;
    int32_t offset = (int32_t)take_signed(&expression);
    bool dereferenced = !gives_address && expression.next < expression.end;
    if (base >= REGISTER_COUNT || (dereferenced && take_fixed(&expression, 1) != DEREFERENCE) ||
        expression.failed || expression.next < expression.end)
        return (struct register_rule){UNRECOVERABLE};
    return (struct register_rule){gives_address || dereferenced ? IN_MEMORY : SUM, base, offset};
}

static struct register_rule in_register(uint64_t number, int32_t offset)
{
    return (struct register_rule){number < REGISTER_COUNT ? SUM : UNRECOVERABLE, number, offset};
}

struct machine {
    const struct description *description;
    struct frame_rules *rules;
    struct frame_rules initial, remembered[2]; // compilers nest one deep
    unsigned remembered_count;
    uintptr_t location;
};

static void set_rule(struct machine *machine, uint64_t number, struct register_rule rule)
{
    if (number < REGISTER_COUNT)
        machine->rules->registers[number] = rule;
}

static void restore_rule(struct machine *machine, uint64_t number)
{
    set_rule(machine, number, machine->initial.registers[number % REGISTER_COUNT]);
}

static void save_in_frame(struct machine *machine, uint64_t number, int64_t units)
{
    int32_t offset = (int32_t)((uint64_t)units * machine->description->data_unit);
    set_rule(machine, number, (struct register_rule){IN_MEMORY, FRAME_ADDRESS, offset});
}

// The instructions whose first operand is a register.
static bool change_register(struct machine *machine, struct bytes *in, unsigned instruction)
{
    struct register_rule *frame = &machine->rules->registers[FRAME_ADDRESS];
    uint64_t number = take_unsigned(in);
    switch (instruction) {
    case SAVED_AT_EXTENDED:
    case SAVED_AT_SIGNED:
        save_in_frame(machine, number, (int64_t)take_leb128(in, instruction == SAVED_AT_SIGNED));
        return true;
    case RESTORE_EXTENDED:
        restore_rule(machine, number);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set_rule(machine, number,
                 (struct register_rule){instruction == UNDEFINED ? UNRECOVERABLE : UNCHANGED});
        return true;
    case IN_REGISTER:
        set_rule(machine, number, in_register(take_unsigned(in), 0));
        return true;
    case SAVED_AT_EXPRESSION:
        set_rule(machine, number, take_expression(in, true));
        return true;
    case FRAME_IS:
        *frame = in_register(number, (int32_t)take_unsigned(in));
        return true;
    case FRAME_REGISTER_IS:
        *frame = in_register(number, frame->offset);
        return true;
    default:
        return false;
    }
}

static bool execute(struct machine *machine, struct bytes *in)
{
    unsigned instruction = take_fixed(in, 1), operand = instruction & 0x3F;
    switch (instruction & 0xC0 ?: instruction) {
    case ADVANCE:
        machine->location += operand * machine->description->code_unit;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        machine->location +=
            take_fixed(in, 1 << (instruction - ADVANCE_1)) * machine->description->code_unit;
        return true;
    case SAVED_AT:
        save_in_frame(machine, operand, (int64_t)take_unsigned(in));
        return true;
    case RESTORE:
        restore_rule(machine, operand);
        return true;
    case FRAME_OFFSET_IS:
        machine->rules->registers[FRAME_ADDRESS].offset = (int32_t)take_unsigned(in);
        return true;
    case FRAME_EXPRESSION:
        machine->rules->registers[FRAME_ADDRESS] = take_expression(in, false);
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == COUNT_OF(machine->remembered))
            return false;
        machine->remembered[machine->remembered_count++] = *machine->rules;
        return true;
    case RESTORE_STATE:
        if (!machine->remembered_count)
            return false;
        *machine->rules = machine->remembered[--machine->remembered_count];
        return true;
    case ARGUMENTS_SIZE:
        take_unsigned(in);
        return true;
    case NOP:
    case TOGGLE_POINTER_SIGNING:
        return true;
    default:
        return change_register(machine, in, instruction);
    }
}

static bool run_to(struct machine *machine, struct bytes in, uintptr_t address)
{
    while (in.next < in.end && machine->location <= address)
        if (!execute(machine, &in) || in.failed)
            return false;
    return true;
}

bool find_frame_rules(const struct object *object, uintptr_t address, struct frame_rules *rules)
{
    struct description description = {0};
    if (!read_description(object, address, &description))
        return false;
    *rules = (struct frame_rules){.is_signal_frame = description.is_signal_frame};
    struct machine machine = {&description, rules, .location = description.start};
    if (!run_to(&machine, description.common_instructions, address))
        return false;
    machine.initial = *rules;
    return run_to(&machine, description.instructions, address);
}
