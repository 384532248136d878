! flags: -fopenacc
subroutine device_limits(a, q)
  implicit none
  real :: a(10)
  real(16) :: q(10)
  character(8) :: text
  integer :: i

  !$acc parallel loop private(text)
  do i = 1, 10
    q(i) = q(i) * 2
    read (*, *) a(i)
    write (text, '(i8)') i
    call random_number(a(i))
  end do
end subroutine
