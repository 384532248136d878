integer, parameter :: cells = 4
