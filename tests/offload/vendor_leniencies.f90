! flags: -fopenacc
! devices: cpu sim cuda
! Invalid code that programs written for nvfortran have, and whose meaning is plain.
program vendor_leniencies
  use openacc
  implicit none
  type view
    integer, pointer :: cells(:, :) => null()
  end type
  type(view) :: grid
  integer, target :: store(3, 2)
  integer :: a(4), b(4), way, i
  logical :: flags(2)

  flags = [.true., .false.]
  if (any((flags == .true.) .neqv. flags) .or. flags(1) /= .true._1) error stop 1

  if (allocated(grid%cells)) error stop 2
  grid%cells => store
  if (.not. allocated(grid%cells)) error stop 3

  !$acc enter data create(store) copyin(grid)
  !$acc enter data attach(grid%cells(1:2, :))
  !$acc parallel loop present(grid)
  do i = 1, 3
    grid%cells(i, :) = i
  end do
  !$acc exit data detach(grid%cells(1:2, :))
  !$acc exit data copyout(store) delete(grid)
  if (sum(store) /= 12) error stop 4

  ! However the regions are left, they copy out and free their data.
  do way = 1, 5
    a = 0
    b = 0
    call leave(way)
    if (any(a /= way) .or. any(b /= -way)) error stop 5
    if (acc_is_present(a) .or. acc_is_present(b)) error stop 6
  end do
contains
  subroutine leave(way)
    integer, intent(in) :: way
    integer :: i, pass
    do pass = 1, 1
      !$acc data copyout(a)
      !$acc data copyout(b)
      !$acc parallel loop
      do i = 1, 4
        a(i) = way
        b(i) = -way
      end do
      if (way == 1) return
      if (way == 2) exit
      if (way == 3) cycle
      if (way == 4) go to 10
      !$acc end data
      !$acc end data
    end do
10  continue
  end subroutine

  subroutine on_device(x)
    !$acc routine seq
    integer :: x(2)
    !$acc data present(x)
    if (x(1) > 0) return
    x(2) = 1
    !$acc end data
  end subroutine
end program
