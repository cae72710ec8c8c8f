/* jump.h for AArch64. A place is a stack pointer, and above it lie:
 *
 *     0 x19 to x28   80 x29   88 x30   96 d8 to d15   160 fpcr
 */
#include "assembly.inc"

function pro__jump /* x0: from, x1: to, w2: status */
    sub sp, sp, #176
    .cfi_adjust_cfa_offset 176
    stp x19, x20, [sp, #0]
    stp x21, x22, [sp, #16]
    stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48]
    stp x27, x28, [sp, #64]
    stp x29, x30, [sp, #80]
    .cfi_rel_offset x29, 80
    .cfi_rel_offset x30, 88
    stp d8, d9, [sp, #96]
    stp d10, d11, [sp, #112]
    stp d12, d13, [sp, #128]
    stp d14, d15, [sp, #144]
    mrs x9, fpcr
    str x9, [sp, #160]

    mov x10, sp
    str x10, [x0]
    mov sp, x1

    ldr x10, [sp, #160]
    cmp x9, x10
    b.eq 1f /* writing fpcr stalls the pipeline, and it rarely differs */
    msr fpcr, x10
1:  ldp x19, x20, [sp, #0]
    ldp x21, x22, [sp, #16]
    ldp x23, x24, [sp, #32]
    ldp x25, x26, [sp, #48]
    ldp x27, x28, [sp, #64]
    ldp x29, x30, [sp, #80]
    ldp d8, d9, [sp, #96]
    ldp d10, d11, [sp, #112]
    ldp d12, d13, [sp, #128]
    ldp d14, d15, [sp, #144]
    add sp, sp, #176
    .cfi_adjust_cfa_offset -176
    .cfi_restore x29
    .cfi_restore x30
    mov w0, w2
    ret
end_function pro__jump

function pro__jump_prepare /* x0: bottom, x1: size, x2: entry, x3: arg */
    add x0, x0, x1
    and x0, x0, #-16
    sub x0, x0, #176
    stp x2, x3, [x0, #0]
    adr x9, LOCAL(first_jump)
    stp xzr, x9, [x0, #80] /* the zero ends the chain of frame pointers */
    mrs x9, fpcr
    str x9, [x0, #160]
    ret
end_function pro__jump_prepare

function pro__stack_base
    .cfi_undefined x30 /* tells debuggers that this is the outermost frame */
    nop                /* they look a return address up at the instruction before it */
LOCAL(first_jump):
    mov x0, x20
    blr x19
    brk #0
end_function pro__stack_base
