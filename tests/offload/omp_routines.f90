! flags: -fopenmp
! env: FERROTRAN_SIM_DEVICES=2
! OpenMP's device memory routines, between the host and the first and last devices.
program omp_routines
  use omp_lib
  use iso_c_binding
  implicit none
  integer, target :: a(4, 3), b(2, 2), whole(12)
  integer :: i, host, last
  integer(c_size_t), parameter :: none = 0, bytes = 48
  type(c_ptr) :: first_block, last_block
  logical :: separate

  host = omp_get_initial_device()
  last = omp_get_num_devices() - 1
  if (last < 0 .or. host /= last + 1 .or. omp_get_device_num() /= host) error stop 1
  call omp_set_default_device(last)
  !$omp parallel num_threads(2)
  if (omp_get_default_device() /= last) error stop 2
  !$omp end parallel

  a = reshape([(i, i = 1, 12)], shape(a))
  first_block = omp_target_alloc(bytes, 0)
  last_block = omp_target_alloc(bytes, last)
  if (c_associated(omp_target_alloc(2_c_size_t**60, 0))) error stop 3
  if (omp_target_memcpy(first_block, c_loc(a), bytes, none, none, 0, host) /= 0) error stop 4
  if (omp_target_memcpy(last_block, first_block, bytes, none, none, last, 0) /= 0) error stop 5
  if (omp_target_memcpy(last_block, first_block, bytes, none, none, 99, 0) == 0) error stop 6
  if (omp_target_memcpy_rect(c_loc(b), last_block, 4_c_size_t, 2, [2_8, 2_8], [0_8, 0_8], &
    [1_8, 2_8], [2_8, 2_8], [3_8, 4_8], omp_initial_device, last) /= 0) error stop 7
  if (any(b /= a(3:4, 2:3))) error stop 8

  separate = omp_target_is_accessible(c_loc(whole), bytes, last) == 0
  if (separate) then
    if (omp_target_is_present(c_loc(whole), last) /= 0) error stop 9
    if (omp_target_associate_ptr(c_loc(whole), last_block, bytes, none, last) /= 0) error stop 10
    if (.not. c_associated(omp_get_mapped_ptr(c_loc(whole), last), last_block)) error stop 11
    if (last > 0 .and. omp_target_is_present(c_loc(whole), 0) /= 0) error stop 12
    if (omp_target_disassociate_ptr(c_loc(whole), last) /= 0) error stop 13
    if (omp_target_disassociate_ptr(c_loc(whole), last) == 0) error stop 14
  end if
  call omp_target_free(first_block, 0)
  call omp_target_free(last_block, last)
end program
