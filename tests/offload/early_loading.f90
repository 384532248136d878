! flags: -fopenacc
! `init` loads the code, so that the first launch does not have to.
! totals: 0 launches, 1 modules
program early_loading
  implicit none
  integer :: a(4)
  !$acc init
  if (command_argument_count() > 0) then
    !$acc kernels
    a = 1
    !$acc end kernels
    print *, a
  end if
end program
