! flags: -fopenmp
! What threads do at once in the runtime: input and output, and large local arrays.
program serial_features
  implicit none
  integer :: i, unit, number, total
  character(8) :: text
  open (newunit=unit, status='scratch')
  !$omp parallel do num_threads(4) private(text, number)
  do i = 1, 200
    write (text, '(i0)') i
    read (text, *) number
    write (unit, '(i0, 1x, a)') number, 'whole line'
    if (i <= 4) call large(i)
  end do
  rewind (unit)
  total = 0
  do i = 1, 200
    read (unit, *) number, text
    if (text /= 'whole') error stop 1
    total = total + number
  end do
  if (total /= 20100) error stop 2
contains
  subroutine large(n)
    integer, intent(in) :: n
    integer, volatile :: beyond_the_stack(3000000)
    beyond_the_stack(::1000) = n
    if (sum(beyond_the_stack(::1000)) /= 3000 * n) error stop 3
  end subroutine
end program
