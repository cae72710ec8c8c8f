/* jump.h for the System V x86-64 ABI. A place is a stack pointer, and above it lie:
 *
 *     0 mxcsr   4 x87 control   8 r15   16 r14   24 r13   32 r12   40 rbx   48 rbp   56 rip
 */
#include "assembly.inc"

.macro save register
    pushq \register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
.endm

.macro restore register
    popq \register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
.endm

function pro__jump /* rdi: from, rsi: to, edx: status */
    save %rbp
    save %rbx
    save %r12
    save %r13
    save %r14
    save %r15
    subq $8, %rsp
    .cfi_adjust_cfa_offset 8
    stmxcsr (%rsp)
    fnstcw 4(%rsp)

    movq %rsp, (%rdi)
    movq %rsi, %rsp

    ldmxcsr (%rsp)
    fldcw 4(%rsp)
    addq $8, %rsp
    .cfi_adjust_cfa_offset -8
    restore %r15
    restore %r14
    restore %r13
    restore %r12
    restore %rbx
    restore %rbp
    movl %edx, %eax
    /* A ret would always be mispredicted, since it does not match the latest call. */
    popq %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    jmp *%rcx
end_function pro__jump

function pro__jump_prepare /* rdi: bottom, rsi: size, rdx: entry, rcx: arg */
    leaq -80(%rdi, %rsi), %rax
    andq $-16, %rax
    stmxcsr (%rax)
    fnstcw 4(%rax)
    movq %rcx, 32(%rax)
    movq %rdx, 40(%rax)
    movq $0, 48(%rax) /* ends the chain of frame pointers */
    leaq LOCAL(first_jump)(%rip), %rcx
    movq %rcx, 56(%rax)
    movq $0, 64(%rax) /* a null return address, for unwinders that ignore the CFI */
    ret
end_function pro__jump_prepare

function pro__stack_base
    .cfi_undefined %rip /* tells debuggers that this is the outermost frame */
    nop                 /* they look a return address up at the byte before it */
LOCAL(first_jump):
    movq %r12, %rdi
    call *%rbx
    ud2
end_function pro__stack_base
