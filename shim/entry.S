// The parts that C cannot express: stubs that hand on a call whatever its signature, and real tail
// calls, which keep the caller that glibc sees in dlopen and dlsym.
#include "shim/slots.h"

#if defined(__x86_64__)

.macro LANDING_PAD
    endbr64
.endm

.macro STUB slot
    LANDING_PAD
    mov $\slot, %r11d
    jmp note_slot
.endm

.macro NOTE_SLOT
    mov entered_slot@gottpoff(%rip), %r10
    mov %r11d, %fs:(%r10)
    jmp shim_arrive
.endm

// Calls hook(first, second, caller), which returns a struct hook_result.
.macro ASK_HOOK hook
    .irp register, rdi, rsi, rsi
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov 24(%rsp), %rdx
    call \hook
    .irp register, rsi, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    test %rdx, %rdx
    jz 1f
    jmp *%rdx
1:  ret
.endm

#elif defined(__aarch64__)

.macro LANDING_PAD
    hint #34 // bti c
.endm

.macro STUB slot
    LANDING_PAD
    mov w17, #\slot
    b note_slot
.endm

.macro OPEN_FRAME size
    stp x29, x30, [sp, #-\size]!
    .cfi_def_cfa_offset \size
    .cfi_offset x29, -\size
    .cfi_offset x30, 8 - \size
    mov x29, sp
.endm

.macro CLOSE_FRAME size
    ldp x29, x30, [sp], #\size
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
.endm

.macro NOTE_SLOT
    mrs x16, tpidr_el0
    adrp x9, :gottprel:entered_slot
    ldr x9, [x9, :gottprel_lo12:entered_slot]
    str w17, [x16, x9]
    b shim_arrive
.endm

.macro ASK_HOOK hook
    OPEN_FRAME 32
    stp x0, x1, [sp, #16]
    mov x2, x30
    bl \hook
    mov x16, x1
    ldp x2, x1, [sp, #16]
    CLOSE_FRAME 32
    cbz x16, 1f
    mov x0, x2
    br x16
1:  ret
.endm

#endif

.macro BEGIN name
    .type \name, %function
    .balign STUB_SIZE
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro HOOKED name, hook
    .globl \name
    BEGIN \name
    LANDING_PAD
    ASK_HOOK \hook
    END \name
.endm

.macro EXPORT symbol, label, version
    .globl ctxtrace_\symbol\()_\label
    .symver ctxtrace_\symbol\()_\label, \symbol@\version
    BEGIN ctxtrace_\symbol\()_\label
    STUB next_slot
    END ctxtrace_\symbol\()_\label
    .set next_slot, next_slot + 1
.endm

    .text
    HOOKED dlsym, shim_dlsym
    HOOKED dlopen, shim_dlopen

    BEGIN note_slot
    NOTE_SLOT
    END note_slot

    // The first slots are handed out by dlsym and cuGetProcAddress.
    .set next_slot, 0
    .globl lookup_stubs
    .hidden lookup_stubs
    BEGIN lookup_stubs
    .rept LOOKUP_SLOTS
    STUB next_slot
    .balign STUB_SIZE
    .set next_slot, next_slot + 1
    .endr
    END lookup_stubs

    // One more for each row of the table, for programs that are linked with the library.
#define CALL(name, symbol, ...) EXPORT symbol, driver, "CTXTRACE";
#define LIBRARY_CALL(symbol, label, version, kind) EXPORT symbol, label, version;
#include "shim/calls.def"

    .if next_slot > LOOKUP_SLOTS + EXPORT_SLOTS
    .error "raise EXPORT_SLOTS"
    .endif

    .section .note.GNU-stack, "", %progbits
