// zeshim_call_on_stack(argument, function, stack_top): an ordinary call, but for the stack.
    .text
    .globl zeshim_call_on_stack
    .hidden zeshim_call_on_stack
    .type zeshim_call_on_stack, @function
zeshim_call_on_stack:
    .cfi_startproc
    endbr64
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size zeshim_call_on_stack, . - zeshim_call_on_stack

    .section .note.GNU-stack, "", @progbits
