! flags: -fopenacc
! devices: cpu sim cuda
program reference_counts
  use openacc
  implicit none
  integer :: a(8), grid(4, 4)

  a = 1
  !$acc enter data copyin(a)
  !$acc enter data copyin(a)
  call add(1)
  !$acc exit data copyout(a)
  if (.not. acc_is_present(a) .or. any(a /= 1)) error stop 'one of two dynamic references'
  !$acc exit data copyout(a)
  if (acc_is_present(a) .or. any(a /= 2)) error stop 'last dynamic reference'

  !$acc data copy(a)
  !$acc enter data copyin(a)
  !$acc enter data create(a(3:4))
  !$acc exit data delete(a) finalize
  if (.not. acc_is_present(a)) error stop 'finalize spares the structured count'
  call add(1)
  !$acc end data
  if (acc_is_present(a) .or. any(a /= 3)) error stop 'end of the region'

  !$acc data copyin(a) if(.false.)
  if (acc_is_present(a)) error stop 'false condition'
  !$acc end data
  !$acc update self(a) if_present

  !$acc serial copyout(zero: a)
  a(1) = 9
  !$acc end serial
  if (sum(a) /= 9) error stop 'zero'

  grid = 0
  !$acc data copyin(grid)
  !$acc kernels
  grid = 1
  !$acc end kernels
  !$acc update self(grid(2:3, 2:4:2), grid(1, :))
  !$acc end data
  if (sum(grid) /= 8 .or. grid(4, 2) /= 0) error stop 'update of sections with gaps'

  call fill(grid(4, :))
  if (sum(grid) /= 8 + 4 * 7) error stop 'copy-out of a strided argument'
contains
  subroutine add(amount)
    integer, intent(in) :: amount
    !$acc kernels present(a)
    a = a + amount
    !$acc end kernels
  end subroutine

  subroutine fill(row)
    integer, intent(out) :: row(:)
    !$acc kernels copyout(row)
    row = 7
    !$acc end kernels
  end subroutine
end program
