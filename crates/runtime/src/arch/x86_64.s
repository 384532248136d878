# A function that does nothing but name the table `entries`, which the build writes.
.text
keep_entries:
    lea entries(%rip), %rax
    ret
