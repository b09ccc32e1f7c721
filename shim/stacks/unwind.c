#include "shim/stacks/unwind.h"

#include "shim/base/readable.h"
#include "shim/stacks/frame_rules.h"

// A step that is longer than this has left the stack, for memory that another thread may unmap.
enum { LARGEST_FRAME = 8 << 20 };

struct unwinding {
    frame_visitor *visit;
    void *data;
    uintptr_t registers[REGISTER_COUNT + 1], address;
    bool interrupted;        // `address` is the next instruction to run, and follows no call
    struct return_slot slot; // that `address` came from
    struct object object;
    struct page_cache pages;
};

#if defined(__x86_64__)

#define SAVE_REGISTERS(registers, address)                                        \
    __asm__ volatile("mov %%rbx, 24(%1); mov %%rbp, 48(%1); mov %%rsp, 56(%1);"   \
                     "mov %%r12, 96(%1); mov %%r13, 104(%1); mov %%r14, 112(%1);" \
                     "mov %%r15, 120(%1); lea (%%rip), %0"                        \
                     : "=a"(address)                                              \
                     : "D"(registers)                                             \
                     : "memory")

static uintptr_t without_signature(uintptr_t address)
{
    return address;
}

// A direct call has five bytes. An indirect one has two to seven, and starts with FF /2.
static bool follows_a_call(struct unwinding *unwinding)
{
    unsigned char before[7];
    if (!read_guarded(&unwinding->pages, before, unwinding->address - sizeof before, sizeof before))
        return false;
    for (size_t i = 0; i + 1 < sizeof before; i++)
        if (before[i] == 0xFF && (before[i + 1] & 0x38) == 0x10)
            return true;
    return before[2] == 0xE8;
}

#elif defined(__aarch64__)

#define SAVE_REGISTERS(registers, address)                                 \
    __asm__ volatile("stp x19, x20, [%1, #152]; stp x21, x22, [%1, #168];" \
                     "stp x23, x24, [%1, #184]; stp x25, x26, [%1, #200];" \
                     "stp x27, x28, [%1, #216]; stp x29, x30, [%1, #232];" \
                     "mov %0, sp; str %0, [%1, #248]; adr %0, ."           \
                     : "=&r"(address)                                      \
                     : "r"(registers)                                      \
                     : "memory")

static uintptr_t without_signature(uintptr_t address)
{
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); // xpaclri
    return link;
}

// BL, or BLR in any of its forms.
static bool follows_a_call(struct unwinding *unwinding)
{
    uint32_t before;
    return read_guarded(&unwinding->pages, &before, unwinding->address - 4, sizeof before) &&
           (before >> 26 == 0x25 || (before & 0xFEFF0000) == 0xD63F0000);
}

#endif

static uintptr_t sum_of(const struct unwinding *unwinding, struct register_rule rule)
{
    return unwinding->registers[rule.base % (REGISTER_COUNT + 1)] + rule.offset;
}

static bool evaluate(struct unwinding *unwinding, struct register_rule rule, uintptr_t *value)
{
    uintptr_t sum = sum_of(unwinding, rule);
    if (rule.kind == SUM)
        *value = sum;
    if (rule.kind != IN_MEMORY)
        return rule.kind != UNRECOVERABLE;
    return sum - unwinding->registers[STACK_POINTER] + 128 < LARGEST_FRAME &&
           read_guarded(&unwinding->pages, value, sum, sizeof *value);
}

static bool step_to_caller(struct unwinding *unwinding, const struct frame_rules *rules)
{
    uintptr_t *registers = unwinding->registers, caller[REGISTER_COUNT];
    if (rules->registers[FRAME_ADDRESS].kind == UNCHANGED ||
        !evaluate(unwinding, rules->registers[FRAME_ADDRESS], &registers[FRAME_ADDRESS]))
        return false;
    // Only a signal handler may have a stack of its own.
    if (!rules->is_signal_frame && registers[FRAME_ADDRESS] < registers[STACK_POINTER])
        return false;
    memcpy(caller, registers, sizeof caller);
    caller[STACK_POINTER] = registers[FRAME_ADDRESS];
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (!evaluate(unwinding, rules->registers[number], &caller[number]) &&
            number == RETURN_ADDRESS)
            return false;
    struct register_rule link = rules->registers[RETURN_ADDRESS];
    unwinding->slot = (struct return_slot){link.kind == IN_MEMORY ? sum_of(unwinding, link) : 0,
                                           caller[RETURN_ADDRESS]};
    memcpy(registers, caller, sizeof caller);
    unwinding->address = without_signature(registers[RETURN_ADDRESS]);
    unwinding->interrupted = rules->is_signal_frame;
    return true;
}

static bool find_code(struct unwinding *unwinding, uintptr_t address)
{
    if (!segment_at(&unwinding->object, address) &&
        !object_at((const void *)address, &unwinding->object))
        return false;
    const ElfW(Phdr) *segment = segment_at(&unwinding->object, address);
    return segment && segment->p_flags & PF_X;
}

// Called for the first object only: it is the way to hold the loader's lock, so that no object is
// unmapped while its rules are being read.
static bool walk(const struct object *first, void *data)
{
    struct unwinding *unwinding = data;
    unwinding->object = *first;
    for (struct frame_rules rules;;) {
        uintptr_t inside = unwinding->address - !unwinding->interrupted;
        if (!find_code(unwinding, inside))
            return true;
        bool has_rules = find_frame_rules(&unwinding->object, inside, &rules);
        bool is_signal_frame = has_rules && rules.is_signal_frame;
        if (!is_signal_frame && !unwinding->interrupted && !follows_a_call(unwinding))
            return true;
        if (!unwinding->visit(unwinding->address, unwinding->slot, unwinding->data) || !has_rules ||
            !step_to_caller(unwinding, &rules))
            return true;
    }
}

__attribute__((noinline)) void unwind_stack(frame_visitor *visit, void *data)
{
    struct unwinding unwinding = {visit, data, .interrupted = true};
    SAVE_REGISTERS(unwinding.registers, unwinding.address);
    each_object(walk, &unwinding);
}
