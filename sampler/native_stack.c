#include "sampler/native_stack.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

#include "sampler/remote.h"

enum { MOST_FRAMES = 128 };

// As DWARF numbers them.
#ifdef __aarch64__
enum { FRAME_POINTER = 29, LINK = 30, STACK_POINTER = 31 };
#else
enum { FRAME_POINTER = 6, LINK = 16, STACK_POINTER = 7 };
#endif

struct unwinder {
    Dwfl *session;
    bool is_attached;
    struct mappings *mappings;
    const struct registers *registers;
    uintptr_t addresses[MOST_FRAMES];
    size_t count;
};

// NOLINTBEGIN(readability-non-const-parameter): libdw's signatures

// Unwinding needs none, and looking for it is slow.
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *file, const char *link, GElf_Word sum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)sum,
        (void)found;
    return -1;
}

static pid_t only_thread(Dwfl *session, void *unwinder, void **thread)
{
    bool is_first = !*thread;
    *thread = unwinder;
    return is_first ? dwfl_pid(session) : 0;
}

// NOLINTEND(readability-non-const-parameter)

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
    (void)session;
    const struct unwinder *unwinder = data;
    const struct registers *registers = unwinder->registers;
    if (!registers->stack)
        return read_remote(&unwinder->mappings->pid, word, address, sizeof *word);
    uint64_t offset = address - registers->sp;
    if (offset >= registers->stack_size || registers->stack_size - offset < sizeof *word)
        return false;
    memcpy(word, registers->stack + offset, sizeof *word);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *data)
{
    const struct registers *registers = ((const struct unwinder *)data)->registers;
    dwfl_thread_state_register_pc(thread, registers->pc);
    if (registers->frame_pointer)
        dwfl_thread_state_registers(thread, FRAME_POINTER, 1, &registers->frame_pointer);
    if (registers->link)
        dwfl_thread_state_registers(thread, LINK, 1, &registers->link);
    return dwfl_thread_state_registers(thread, STACK_POINTER, 1, &registers->sp);
}

// Binaries are opened only as stacks lead into them.
static bool open_binary_at(const struct unwinder *unwinder, uintptr_t address)
{
    const struct mapping_entry *entry = mapping_at(unwinder->mappings, address);
    Dwarf_Addr start = 0;
    if (!entry)
        return false;
    dwfl_module_info(dwfl_addrmodule(unwinder->session, address), NULL, &start, NULL, NULL, NULL,
                     NULL, NULL);
    return start == entry->file_start || dwfl_report_elf(unwinder->session, entry->path,
                                                         entry->path, -1, entry->file_start, false);
}

static int take_frame(Dwfl_Frame *frame, void *data)
{
    struct unwinder *unwinder = data;
    Dwarf_Addr address;
    if (!dwfl_frame_pc(frame, &address, NULL) || !open_binary_at(unwinder, address))
        return DWARF_CB_ABORT;
    unwinder->addresses[unwinder->count++] = address;
    return unwinder->count < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

int64_t sample_native_stack(struct unwinder **unwinder, struct mappings *mappings,
                            const struct registers *registers, int64_t caller)
{
    static const Dwfl_Callbacks finding = {.find_debuginfo = no_debug_file};
    static const Dwfl_Thread_Callbacks reading = {.next_thread = only_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    struct unwinder *own = *unwinder = *unwinder ?: calloc(1, sizeof *own);
    if (!own)
        return caller;
    *own = (struct unwinder){own->session ?: dwfl_begin(&finding), own->is_attached, mappings,
                             registers};
    if (open_binary_at(own, registers->pc)) {
        own->is_attached =
            own->is_attached || dwfl_attach_state(own->session, NULL, mappings->pid, &reading, own);
        dwfl_getthread_frames(own->session, mappings->pid, take_frame, own);
    }
    while (own->count > 1)
        caller = native_frame(mappings, caller, own->addresses[--own->count]);
    return native_frame(mappings, caller, registers->pc + 1); // as if it were a return address too
}

void free_unwinder(struct unwinder *unwinder)
{
    if (unwinder)
        dwfl_end(unwinder->session);
    free(unwinder);
}
