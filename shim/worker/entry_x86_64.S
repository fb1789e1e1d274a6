// The library's entry point, for when the dynamic linker runs it as a program: it is its own worker.
// The C library's start files cannot be linked into a library everywhere, so this one calls the
// C library as they do.
    .text
    .globl zeshim_worker_entry
    .hidden zeshim_worker_entry
    .type zeshim_worker_entry, @function
zeshim_worker_entry:
    .cfi_startproc
    .cfi_undefined rip
    endbr64
    xor %ebp, %ebp
    mov %rdx, %r9                       // the dynamic linker's function for the exit
    pop %rsi                            // argc
    mov %rsp, %rdx                      // argv
    and $-16, %rsp
    push %rax
    push %rsp                           // the end of the stack
    xor %ecx, %ecx
    xor %r8d, %r8d
    lea zeshim_worker_main(%rip), %rdi
    call __libc_start_main@PLT
    hlt
    .cfi_endproc
    .size zeshim_worker_entry, . - zeshim_worker_entry

    .section .note.GNU-stack, "", @progbits
