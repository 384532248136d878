// A function that does nothing but name the table `entries`, which the build writes.
.text
.balign 4
keep_entries:
    adrp x0, entries
    ret
