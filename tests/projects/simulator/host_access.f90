! The host follows a device address in the way that the argument names.
program host_access
  use iso_c_binding
  use openacc
  implicit none
  real, target :: left(100), right(100)
  real, pointer :: kept(:)
  character(8) :: way
  call get_command_argument(1, way)
  print '(a)', 'started'
  !$acc data create(left, right)
  !$acc host_data use_device(left, right)
  call c_f_pointer(c_loc(right), kept, [100])
  if (way == 'write') call set(left, right, len_trim(way))
  if (way == 'print') print *, left
  !$acc end host_data
  !$acc end data
  if (way == 'null') kept => null()
  kept(2) = 1
contains
  subroutine set(x, y, i)
    real :: x(*), y(*)
    integer :: i
    if (i > 100) x(i) = 0
    y(i) = 0
  end subroutine
end program
