program round_trip
  use hdf5
  use h5lt
  use iso_c_binding, only: c_ptr, c_loc
  implicit none
  integer(hid_t) :: file, space, set
  integer(hsize_t) :: extents(2) = [2, 3]
  integer :: error, i
  real(8), target :: written(2, 3), copy(2, 3)
  character(6) :: units
  type(c_ptr) :: buffer

  written = reshape([(i, i = 1, 6)], shape(written))
  call h5open_f(error)
  call h5fcreate_f('field.h5', h5f_acc_trunc_f, file, error)
  call h5screate_simple_f(2, extents, space, error)
  call h5dcreate_f(file, 'field', h5t_native_double, space, set, error)
  call h5dwrite_f(set, h5t_native_double, written, extents, error)
  call h5ltset_attribute_string_f(file, 'field', 'units', 'kelvin', error)

  buffer = c_loc(copy)
  call h5dread_f(set, h5kind_to_type(8, h5_real_kind), buffer, error, xfer_prp=h5p_default_f)
  call h5ltget_attribute_string_f(file, 'field', 'units', units, error)
  if (error /= 0 .or. any(copy /= written) .or. units /= 'kelvin') error stop 'contents'
  call h5close_f(error)
end program
