! flags: -fopenacc
! A pointer component is attached by the routine; and an outer index stays usable though private.
program attach
  use openacc
  implicit none
  type holder
    integer, pointer :: p(:, :)
  end type
  type(holder) :: h
  integer, target :: a(4, 3)
  integer :: i, j

  h%p(0:, 2:) => a
  call acc_copyin(h)
  call acc_create(a)
  call acc_attach(h%p)
  !$acc parallel loop present(h)
  do j = 2, 4
    !$acc loop private(i, j)
    do i = 0, 3
      h%p(i, j) = 10 * j + i
    end do
  end do
  call acc_detach(h%p)
  call acc_copyout(a)
  call acc_copyout(h)
  if (.not. associated(h%p, a) .or. any(a(2, :) /= [21, 31, 41])) error stop
end program
