// The parts that C cannot express: stubs that hand on a call whatever its signature, and real tail
// calls, which keep the caller that glibc sees in dlopen and dlsym.
#include "shim/cuda/slot_counts.h"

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

.macro CHOOSE_HOOK hook
    lea \hook(%rip), %r10
    jmp ask_hook
.endm

.macro UNKNOWN_STUB slot
    LANDING_PAD
    mov $\slot, %r11d
    jmp to_unknown_function
.endm

// Moves every register that can hold an argument to the stack, or back.
.macro EACH_ARGUMENT move
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    \move mov, %\register
    .set offset, offset + 8
    .endr
    .set offset, 80
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \move movups, %xmm\number
    .set offset, offset + 16
    .endr
.endm

.macro SAVE instruction, register
    \instruction \register, offset(%rsp)
.endm

.macro LOAD instruction, register
    \instruction offset(%rsp), \register
.endm

.macro ASK_HOOK
    sub $216, %rsp
    .cfi_adjust_cfa_offset 216
    EACH_ARGUMENT SAVE
    mov 216(%rsp), %rax
    mov %rax, 64(%rsp)
    mov %r11, 72(%rsp)
    mov %rsp, %rdi
    call *%r10
    mov %rdx, %r11
    test %r11, %r11
    jz 1f
    EACH_ARGUMENT LOAD
1:  add $216, %rsp
    .cfi_adjust_cfa_offset -216
    test %r11, %r11
    jz 2f
    jmp *%r11
2:  ret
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

.macro CHOOSE_HOOK hook
    adrp x16, \hook
    add x16, x16, :lo12:\hook
    b ask_hook
.endm

.macro UNKNOWN_STUB slot
    LANDING_PAD
    mov w17, #\slot
    b to_unknown_function
.endm

// Moves every register that can hold an argument to the stack, or back.
.macro EACH_ARGUMENT move
    \move x0, x1, [sp, #16]
    \move x2, x3, [sp, #32]
    \move x4, x5, [sp, #48]
    \move x6, x7, [sp, #64]
    \move x8, x9, [sp, #96]
    \move q0, q1, [sp, #112]
    \move q2, q3, [sp, #144]
    \move q4, q5, [sp, #176]
    \move q6, q7, [sp, #208]
.endm

.macro ASK_HOOK
    OPEN_FRAME 240
    EACH_ARGUMENT stp
    stp x30, x17, [sp, #80]
    add x0, sp, #16
    blr x16
    mov x16, x1
    cbz x16, 1f
    EACH_ARGUMENT ldp
1:  CLOSE_FRAME 240
    cbz x16, 2f
    br x16
2:  ret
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

.macro HOOKED name
    .globl \name
    BEGIN \name
    LANDING_PAD
    CHOOSE_HOOK hook_\name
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
    // See hook.h.
    BEGIN ask_hook
    ASK_HOOK
    END ask_hook

    .irp name, dlsym, dlopen, dlmopen, close, dup, dup2, dup3, fcntl, fcntl64, prctl, syscall
    HOOKED \name
    .endr

    BEGIN to_unknown_function
    CHOOSE_HOOK hook_unknown_function
    END to_unknown_function

    .set next_slot, 0
    .globl unknown_stubs
    .hidden unknown_stubs
    BEGIN unknown_stubs
    .rept UNKNOWN_SLOTS
    UNKNOWN_STUB next_slot
    .balign STUB_SIZE
    .set next_slot, next_slot + 1
    .endr
    END unknown_stubs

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
#include "shim/cuda/call_table.def"

    .if next_slot > LOOKUP_SLOTS + EXPORT_SLOTS
    .error "raise EXPORT_SLOTS"
    .endif

    .section .note.GNU-stack, "", %progbits
