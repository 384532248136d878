program round_trip
  use netcdf
  implicit none
  integer :: file, dimensions(2), field, i
  real :: written(4, 3), column(3)
  character(10) :: units

  written = reshape([(i, i = 1, 12)], shape(written))
  call check(nf90_create('field.nc', ior(nf90_clobber, nf90_netcdf4), file))
  call check(nf90_def_dim(file, 'x', 2, dimensions(1)))
  call check(nf90_def_dim(file, 'y', nf90_unlimited, dimensions(2)))
  call check(nf90_def_var(file, 'field', nf90_float, dimensions, field, deflate_level=1))
  call check(nf90_put_att(file, field, 'units', 'kelvin'))
  call check(nf90_put_var(file, field, written(::2, :)))
  call check(nf90_close(file))

  call check(nf90_open('field.nc', nf90_nowrite, file))
  call check(nf90_get_var(file, field, column(3:1:-1), start=[2, 1], count=[1, 3]))
  call check(nf90_get_att(file, field, 'units', units))
  if (any(column /= [11, 7, 3]) .or. units /= 'kelvin') error stop 'contents'
  if (index(nf90_strerror(nf90_inq_varid(file, 'none', i)), 'not found') == 0) error stop 'message'
contains
  subroutine check(status)
    integer, intent(in) :: status
    if (status /= nf90_noerr) error stop trim(nf90_strerror(status))
  end subroutine
end program
