! A five-point Jacobi stencil on assumed-shape arrays that fit in the last cache.
module relaxation
  implicit none
contains
  subroutine sweep(old, new)
    real(8), intent(in) :: old(0:, 0:)
    real(8), intent(inout) :: new(0:, 0:)
    integer :: i, j
    !$omp parallel do
    !$acc parallel loop collapse(2)
    do j = 1, ubound(old, 2) - 1
      do i = 1, ubound(old, 1) - 1
        new(i, j) = 0.25d0 * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
      end do
    end do
  end subroutine
end module

program stencil
  use relaxation
  implicit none
  integer, parameter :: n = 500, repeats = 2000
  real(8), allocatable :: u(:, :), v(:, :)
  integer(8) :: start, finish, rate
  integer :: round

  allocate (u(0:n + 1, 0:n + 1))
  u = 1
  u(0, :) = 100
  v = u
  !$acc data copy(u) copyin(v)
  call system_clock(start, rate)
  do round = 1, repeats
    call sweep(u, v)
    call sweep(v, u)
  end do
  call system_clock(finish)
  !$acc end data
  print *, real(finish - start, 8) / rate, sum(u)
end program
