! flags: -fopenacc
! More than the 4096 bytes of arguments that CUDA passes directly.
#define FOUR(n) (x + (n)) + (x + (n) + 1) + (x + (n) + 2) + (x + (n) + 3)
#define SIXTEEN(n) FOUR(n) + FOUR(n + 4) + FOUR(n + 8) + FOUR(n + 12)
#define ADD(n) a(i) = a(i) + SIXTEEN(n) + SIXTEEN(n + 16) + SIXTEEN(n + 32) + SIXTEEN(n + 48)
program many_arguments
  implicit none
  real(8) :: a(40), x
  integer :: i

  a = 0
  x = command_argument_count()
  !$acc parallel loop
  do i = 1, 40
    ADD(1); ADD(65); ADD(129)
    ADD(193); ADD(257); ADD(321)
    ADD(385); ADD(449); ADD(513)
  end do
  if (any(a /= 576 * 577 / 2)) error stop
end program
