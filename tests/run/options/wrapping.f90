! flags: -fwrapv
program wrapping
  integer :: n, steps
  n = 1
  steps = 0
  do while (n > 0 .and. steps < 100)
    n = n * 2
    steps = steps + 1
  end do
  if (steps /= 31 .or. grows(huge(n) - command_argument_count())) error stop
contains
  logical function grows(i)
    grows = i + 1 > i
  end function
end program
