! The stream triad, on arrays far larger than the caches.
program triad
  implicit none
  integer, parameter :: n = 20000000, repeats = 20
  real(8), allocatable :: a(:), b(:), c(:)
  integer(8) :: start, finish, rate
  integer :: round

  allocate (a(n), b(n), c(n))
  a = 0; b = 1; c = 2
  !$acc data copy(a) copyin(b, c)
  call system_clock(start, rate)
  do round = 1, repeats
    call step(a, b, c, real(round, 8))
  end do
  call system_clock(finish)
  !$acc end data
  print *, real(finish - start, 8) / rate, sum(a)
contains
  subroutine step(a, b, c, scale)
    real(8), intent(out) :: a(n)
    real(8), intent(in) :: b(n), c(n), scale
    integer :: i
    !$omp parallel do
    !$acc parallel loop
    do i = 1, n
      a(i) = b(i) + scale * c(i)
    end do
  end subroutine
end program
