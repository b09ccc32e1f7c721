// The parts that C cannot express: stubs that collect a call's arguments whatever its signature,
// and real tail calls, which keep the caller that glibc sees in dlopen and dlsym.
#include "shim/slots.h"

#if defined(__x86_64__)

.macro LANDING_PAD
    endbr64
.endm

.macro STUB slot
    LANDING_PAD
    mov $\slot, %r11d
    jmp collect_arguments
.endm

// Calls shim_dispatch(slot, arguments, caller). Stack words past the real arguments are only read.
.macro COLLECT_ARGUMENTS
    .rept MAX_ARGUMENTS - 6
    pushq 8 * (MAX_ARGUMENTS - 6)(%rsp)
    .cfi_adjust_cfa_offset 8
    .endr
    .irp register, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %r11d, %edi
    mov %rsp, %rsi
    mov 8 * MAX_ARGUMENTS(%rsp), %rdx
    call shim_dispatch
    add $8 * MAX_ARGUMENTS, %rsp
    .cfi_adjust_cfa_offset -8 * MAX_ARGUMENTS
    ret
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
    b collect_arguments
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

.macro COLLECT_ARGUMENTS
    OPEN_FRAME 112
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    ldp x0, x1, [sp, #112]
    ldr x2, [sp, #128]
    stp x0, x1, [sp, #80]
    str x2, [sp, #96]
    mov w0, w17
    add x1, sp, #16
    mov x2, x30
    bl shim_dispatch
    CLOSE_FRAME 112
    ret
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

    BEGIN collect_arguments
    COLLECT_ARGUMENTS
    END collect_arguments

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
