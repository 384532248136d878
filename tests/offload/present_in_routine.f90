! flags: -fopenacc
! Source-to-source tools keep a kernel's `data present` when they make it a device routine.
module columns
contains
  subroutine fill(a, i)
    !$acc routine seq
    integer :: a(4), i
    !$acc data present(a)
    a(i) = i**2
    !$acc end data
  end subroutine
end module

program present_in_routine
  use columns
  integer :: a(4), i
  !$acc parallel loop copyout(a)
  do i = 1, 4
    call fill(a, i)
  end do
  if (any(a /= [1, 4, 9, 16])) error stop
end program
