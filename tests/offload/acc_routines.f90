! flags: -fopenacc
! OpenACC's routines keep the counts and copies of a present table, or none where memory is shared.
program acc_routines
  use openacc
  use iso_c_binding
  implicit none
  integer, target :: a(100), b(100), scalar
  integer :: i, kind
  logical :: separate
  type(c_ptr) :: block
  character(40) :: name

  kind = acc_get_device_type()
  separate = kind /= acc_device_host
  call acc_init(kind)
  if (acc_get_num_devices(kind) < 1 .or. acc_get_num_devices(acc_device_radeon) /= 0) error stop 1
  call acc_set_device_num(0, acc_device_nvidia)
  if (acc_get_device_num(kind) /= 0 .or. .not. acc_on_device(acc_device_host)) error stop 2
  if (acc_get_property(0, kind, acc_property_free_memory) <= 0) error stop 3
  call acc_get_property_string(0, kind, acc_property_name, name)
  if (name == "" .or. name(40:) /= " ") error stop 4

  ! Two entries need two exits, and only the last copies.
  a = [(i, i = 1, 100)]
  call acc_copyin(a)
  call acc_pcopyin(a(1), 400)
  if (.not. acc_is_present(a(11:20)) .or. .not. acc_is_present(a(100), 4_8)) error stop 5
  if (acc_is_present(a(100), 8) .eqv. separate) error stop 6
  if (separate) a = 0
  call acc_copyout(a)
  if (separate .and. a(7) /= 0) error stop 7
  call acc_update_self_async(a(5:7), 1)
  call acc_wait(1)
  if (a(7) /= 7 .or. separate .and. a(8) /= 0) error stop 8
  if (.not. c_associated(acc_hostptr(acc_deviceptr(a(3))), c_loc(a(3)))) error stop 9
  call acc_copyout(a)
  if (sum(a) /= 5050 .or. (acc_is_present(a) .eqv. separate)) error stop 10

  call acc_create(scalar)
  call acc_create(scalar)
  call acc_delete_finalize(scalar)
  if (acc_is_present(scalar) .eqv. separate) error stop 11

  block = acc_malloc(400_c_size_t)
  call acc_memcpy_to_device(block, a, 400_c_size_t)
  b = 0
  call acc_memcpy_from_device(b, block, 8_c_size_t)
  if (sum(b) /= 3) error stop 12
  if (separate) then
    call acc_map_data(b, block, 400_c_size_t)
    call acc_update_self(b)
    if (any(a /= b)) error stop 13
    call acc_unmap_data(b)
  end if
  call acc_free(block)

  call acc_set_default_async(3)
  if (acc_get_default_async() /= 3 .or. .not. acc_async_test_all()) error stop 14
  if (acc_wait_any(2, [acc_async_sync, 5]) /= 2) error stop 15

  call acc_copyin(a)
  call acc_set_device_type(acc_device_host)
  if (acc_get_device_type() /= acc_device_host .or. .not. acc_is_present(b)) error stop 16
  call acc_shutdown(kind)
  call acc_set_device_type(kind)
  if (acc_is_present(a) .eqv. separate) error stop 17
end program
