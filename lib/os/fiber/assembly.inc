/* What ELF and Mach-O spell differently. */
#ifdef __APPLE__
#define LOCAL(name) L##name

.macro function name
    .text
    .p2align 4
    .globl _\name
    .private_extern _\name
_\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
.endm
#else
#define LOCAL(name) .L##name

.macro function name
    .text
    .p2align 4
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Without this note the linker makes every stack of the program executable. There is no
 * .note.gnu.property on purpose: it would promise that shadow stacks work. */
.section .note.GNU-stack, "", %progbits
#endif
