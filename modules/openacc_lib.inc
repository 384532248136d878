! What openacc_lib.h and the module openacc share. A queue's number may be of any integer kind.

integer(4), parameter :: openacc_version = 202211
integer(4), parameter :: acc_device_kind = 4
integer(4), parameter :: acc_device_property_kind = 4
integer(4), parameter :: acc_device_property = 4

integer(4), parameter :: acc_device_current = -1
integer(4), parameter :: acc_device_none = 0
integer(4), parameter :: acc_device_default = 1
integer(4), parameter :: acc_device_host = 2
integer(4), parameter :: acc_device_not_host = 4
integer(4), parameter :: acc_device_nvidia = 5
integer(4), parameter :: acc_device_radeon = 8

integer(4), parameter :: acc_async_noval = -1
integer(4), parameter :: acc_async_sync = -2
integer(4), parameter :: acc_async_default = -3

integer(4), parameter :: acc_property_memory = 1
integer(4), parameter :: acc_property_free_memory = 2
integer(4), parameter :: acc_property_shared_memory_support = 3
integer(4), parameter :: acc_property_name = 65537
integer(4), parameter :: acc_property_vendor = 65538
integer(4), parameter :: acc_property_driver = 65539

! The forms of the data routines: a whole variable, or its start and a length of either kind.
abstract interface
  subroutine ferrotran_data_whole(data_arg) bind(c)
    type(*), dimension(..) :: data_arg
  end subroutine
  subroutine ferrotran_data_4(data_arg, bytes) bind(c)
    type(*), dimension(..) :: data_arg
    integer(4), value :: bytes
  end subroutine
  subroutine ferrotran_data_8(data_arg, bytes) bind(c)
    type(*), dimension(..) :: data_arg
    integer(8), value :: bytes
  end subroutine
  subroutine ferrotran_data_async_whole(data_arg, async_arg) bind(c)
    type(*), dimension(..) :: data_arg
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine ferrotran_data_async_4(data_arg, bytes, async_arg) bind(c)
    type(*), dimension(..) :: data_arg
    integer(4), value :: bytes
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine ferrotran_data_async_8(data_arg, bytes, async_arg) bind(c)
    type(*), dimension(..) :: data_arg
    integer(8), value :: bytes
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
end interface

procedure(ferrotran_data_whole), bind(c) :: ferrotran_acc_copyin_whole, &
  ferrotran_acc_create_whole, ferrotran_acc_copyout_whole, ferrotran_acc_copyout_finalize_whole, &
  ferrotran_acc_delete_whole, ferrotran_acc_delete_finalize_whole, &
  ferrotran_acc_update_device_whole, ferrotran_acc_update_self_whole
procedure(ferrotran_data_4), bind(c) :: ferrotran_acc_copyin_4, ferrotran_acc_create_4, &
  ferrotran_acc_copyout_4, ferrotran_acc_copyout_finalize_4, ferrotran_acc_delete_4, &
  ferrotran_acc_delete_finalize_4, ferrotran_acc_update_device_4, ferrotran_acc_update_self_4
procedure(ferrotran_data_8), bind(c) :: ferrotran_acc_copyin_8, ferrotran_acc_create_8, &
  ferrotran_acc_copyout_8, ferrotran_acc_copyout_finalize_8, ferrotran_acc_delete_8, &
  ferrotran_acc_delete_finalize_8, ferrotran_acc_update_device_8, ferrotran_acc_update_self_8
procedure(ferrotran_data_async_whole), bind(c) :: ferrotran_acc_copyin_async_whole, &
  ferrotran_acc_create_async_whole, ferrotran_acc_copyout_async_whole, &
  ferrotran_acc_copyout_finalize_async_whole, ferrotran_acc_delete_async_whole, &
  ferrotran_acc_delete_finalize_async_whole, ferrotran_acc_update_device_async_whole, &
  ferrotran_acc_update_self_async_whole
procedure(ferrotran_data_async_4), bind(c) :: ferrotran_acc_copyin_async_4, &
  ferrotran_acc_create_async_4, ferrotran_acc_copyout_async_4, &
  ferrotran_acc_copyout_finalize_async_4, ferrotran_acc_delete_async_4, &
  ferrotran_acc_delete_finalize_async_4, ferrotran_acc_update_device_async_4, &
  ferrotran_acc_update_self_async_4
procedure(ferrotran_data_async_8), bind(c) :: ferrotran_acc_copyin_async_8, &
  ferrotran_acc_create_async_8, ferrotran_acc_copyout_async_8, &
  ferrotran_acc_copyout_finalize_async_8, ferrotran_acc_delete_async_8, &
  ferrotran_acc_delete_finalize_async_8, ferrotran_acc_update_device_async_8, &
  ferrotran_acc_update_self_async_8

interface acc_copyin
  procedure ferrotran_acc_copyin_whole, ferrotran_acc_copyin_4, ferrotran_acc_copyin_8
end interface
interface acc_copyin_async
  procedure ferrotran_acc_copyin_async_whole, ferrotran_acc_copyin_async_4, &
    ferrotran_acc_copyin_async_8
end interface
interface acc_create
  procedure ferrotran_acc_create_whole, ferrotran_acc_create_4, ferrotran_acc_create_8
end interface
interface acc_create_async
  procedure ferrotran_acc_create_async_whole, ferrotran_acc_create_async_4, &
    ferrotran_acc_create_async_8
end interface
interface acc_copyout
  procedure ferrotran_acc_copyout_whole, ferrotran_acc_copyout_4, ferrotran_acc_copyout_8
end interface
interface acc_copyout_async
  procedure ferrotran_acc_copyout_async_whole, ferrotran_acc_copyout_async_4, &
    ferrotran_acc_copyout_async_8
end interface
interface acc_copyout_finalize
  procedure ferrotran_acc_copyout_finalize_whole, ferrotran_acc_copyout_finalize_4, &
    ferrotran_acc_copyout_finalize_8
end interface
interface acc_copyout_finalize_async
  procedure ferrotran_acc_copyout_finalize_async_whole, ferrotran_acc_copyout_finalize_async_4, &
    ferrotran_acc_copyout_finalize_async_8
end interface
interface acc_delete
  procedure ferrotran_acc_delete_whole, ferrotran_acc_delete_4, ferrotran_acc_delete_8
end interface
interface acc_delete_async
  procedure ferrotran_acc_delete_async_whole, ferrotran_acc_delete_async_4, &
    ferrotran_acc_delete_async_8
end interface
interface acc_delete_finalize
  procedure ferrotran_acc_delete_finalize_whole, ferrotran_acc_delete_finalize_4, &
    ferrotran_acc_delete_finalize_8
end interface
interface acc_delete_finalize_async
  procedure ferrotran_acc_delete_finalize_async_whole, ferrotran_acc_delete_finalize_async_4, &
    ferrotran_acc_delete_finalize_async_8
end interface
interface acc_update_device
  procedure ferrotran_acc_update_device_whole, ferrotran_acc_update_device_4, &
    ferrotran_acc_update_device_8
end interface
interface acc_update_device_async
  procedure ferrotran_acc_update_device_async_whole, ferrotran_acc_update_device_async_4, &
    ferrotran_acc_update_device_async_8
end interface
interface acc_update_self
  procedure ferrotran_acc_update_self_whole, ferrotran_acc_update_self_4, &
    ferrotran_acc_update_self_8
end interface
interface acc_update_self_async
  procedure ferrotran_acc_update_self_async_whole, ferrotran_acc_update_self_async_4, &
    ferrotran_acc_update_self_async_8
end interface
interface acc_pcopyin
  procedure ferrotran_acc_copyin_whole, ferrotran_acc_copyin_4, ferrotran_acc_copyin_8
end interface
interface acc_present_or_copyin
  procedure ferrotran_acc_copyin_whole, ferrotran_acc_copyin_4, ferrotran_acc_copyin_8
end interface
interface acc_pcreate
  procedure ferrotran_acc_create_whole, ferrotran_acc_create_4, ferrotran_acc_create_8
end interface
interface acc_present_or_create
  procedure ferrotran_acc_create_whole, ferrotran_acc_create_4, ferrotran_acc_create_8
end interface

interface acc_is_present
  logical(4) function ferrotran_acc_is_present_whole(data_arg) bind(c)
    type(*), dimension(..) :: data_arg
  end function
  logical(4) function ferrotran_acc_is_present_4(data_arg, bytes) bind(c)
    type(*), dimension(..) :: data_arg
    integer(4), value :: bytes
  end function
  logical(4) function ferrotran_acc_is_present_8(data_arg, bytes) bind(c)
    type(*), dimension(..) :: data_arg
    integer(8), value :: bytes
  end function
end interface

interface
  integer(4) function acc_get_num_devices(dev_type) bind(c, name="ferrotran_acc_get_num_devices")
    integer(4), value :: dev_type
  end function
  integer(4) function acc_get_device_type() bind(c, name="ferrotran_acc_get_device_type")
  end function
  integer(4) function acc_get_device_num(dev_type) bind(c, name="ferrotran_acc_get_device_num")
    integer(4), value :: dev_type
  end function
  subroutine acc_set_device_type(dev_type) bind(c, name="ferrotran_acc_set_device_type")
    integer(4), value :: dev_type
  end subroutine
  subroutine acc_set_device_num(dev_num, dev_type) bind(c, name="ferrotran_acc_set_device_num")
    integer(4), value :: dev_num, dev_type
  end subroutine
  subroutine acc_init(dev_type) bind(c, name="ferrotran_acc_init")
    integer(4), value :: dev_type
  end subroutine
  subroutine acc_init_device(dev_num, dev_type) bind(c, name="ferrotran_acc_init_device")
    integer(4), value :: dev_num, dev_type
  end subroutine
  subroutine acc_shutdown(dev_type) bind(c, name="ferrotran_acc_shutdown")
    integer(4), value :: dev_type
  end subroutine
  subroutine acc_shutdown_device(dev_num, dev_type) bind(c, name="ferrotran_acc_shutdown_device")
    integer(4), value :: dev_num, dev_type
  end subroutine
  pure logical(4) function acc_on_device(dev_type) bind(c, name="ferrotran_acc_on_device")
    integer(4), value :: dev_type
  end function
  integer(8) function acc_get_property(dev_num, dev_type, property) &
      bind(c, name="ferrotran_acc_get_property")
    integer(4), value :: dev_num, dev_type, property
  end function
  subroutine acc_get_property_string(dev_num, dev_type, property, string) &
      bind(c, name="ferrotran_acc_get_property_text")
    integer(4), value :: dev_num, dev_type, property
    character(*), intent(out) :: string
  end subroutine

  integer(4) function acc_get_default_async() bind(c, name="ferrotran_acc_get_default_async")
  end function
  subroutine acc_set_default_async(async_arg) bind(c, name="ferrotran_acc_set_default_async")
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  logical(4) function acc_async_test(wait_arg) bind(c, name="ferrotran_acc_async_test")
    integer(4), value :: wait_arg
    !dir$ ignore_tkr (k) wait_arg
  end function
  logical(4) function acc_async_test_device(wait_arg, dev_num) &
      bind(c, name="ferrotran_acc_async_test_device")
    integer(4), value :: wait_arg, dev_num
    !dir$ ignore_tkr (k) wait_arg
  end function
  logical(4) function acc_async_test_all() bind(c, name="ferrotran_acc_async_test_all")
  end function
  logical(4) function acc_async_test_all_device(dev_num) &
      bind(c, name="ferrotran_acc_async_test_all_device")
    integer(4), value :: dev_num
  end function
  subroutine acc_wait(wait_arg) bind(c, name="ferrotran_acc_wait")
    integer(4), value :: wait_arg
    !dir$ ignore_tkr (k) wait_arg
  end subroutine
  subroutine acc_wait_device(wait_arg, dev_num) bind(c, name="ferrotran_acc_wait_device")
    integer(4), value :: wait_arg, dev_num
    !dir$ ignore_tkr (k) wait_arg
  end subroutine
  subroutine acc_wait_all() bind(c, name="ferrotran_acc_wait_all")
  end subroutine
  subroutine acc_wait_all_device(dev_num) bind(c, name="ferrotran_acc_wait_all_device")
    integer(4), value :: dev_num
  end subroutine
  subroutine acc_wait_async(wait_arg, async_arg) bind(c, name="ferrotran_acc_wait_async")
    integer(4), value :: wait_arg, async_arg
    !dir$ ignore_tkr (k) wait_arg, (k) async_arg
  end subroutine
  subroutine acc_wait_device_async(wait_arg, async_arg, dev_num) &
      bind(c, name="ferrotran_acc_wait_device_async")
    integer(4), value :: wait_arg, async_arg, dev_num
    !dir$ ignore_tkr (k) wait_arg, (k) async_arg
  end subroutine
  subroutine acc_wait_all_async(async_arg) bind(c, name="ferrotran_acc_wait_all_async")
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine acc_wait_all_device_async(async_arg, dev_num) &
      bind(c, name="ferrotran_acc_wait_all_device_async")
    integer(4), value :: async_arg, dev_num
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  integer(4) function acc_wait_any(count, wait_arg) bind(c, name="ferrotran_acc_wait_any_from_1")
    integer(4), value :: count
    integer(4), dimension(*), intent(in) :: wait_arg
  end function
  integer(4) function acc_wait_any_device(count, wait_arg, dev_num) &
      bind(c, name="ferrotran_acc_wait_any_device_from_1")
    integer(4), value :: count, dev_num
    integer(4), dimension(*), intent(in) :: wait_arg
  end function
  subroutine acc_async_wait(wait_arg) bind(c, name="ferrotran_acc_async_wait")
    integer(4), value :: wait_arg
    !dir$ ignore_tkr (k) wait_arg
  end subroutine
  subroutine acc_async_wait_all() bind(c, name="ferrotran_acc_async_wait_all")
  end subroutine
  integer(8) function acc_get_cuda_stream(async_arg) bind(c, name="ferrotran_acc_get_cuda_stream")
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end function

  type(c_ptr) function acc_malloc(bytes) bind(c, name="ferrotran_acc_malloc")
    use, intrinsic :: iso_c_binding, only: c_ptr
    integer(8), value :: bytes
  end function
  subroutine acc_free(data_dev) bind(c, name="ferrotran_acc_free")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev
  end subroutine
  subroutine acc_map_data(data_arg, data_dev, bytes) bind(c, name="ferrotran_acc_map_data")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(*) :: data_arg
    type(c_ptr), value :: data_dev
    integer(8), value :: bytes
  end subroutine
  subroutine acc_unmap_data(data_arg) bind(c, name="ferrotran_acc_unmap_data")
    type(*), dimension(*) :: data_arg
  end subroutine
  type(c_ptr) function acc_deviceptr(data_arg) bind(c, name="ferrotran_acc_deviceptr_whole")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(..) :: data_arg
  end function
  type(c_ptr) function acc_hostptr(data_dev) bind(c, name="ferrotran_acc_hostptr")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev
  end function
  subroutine acc_memcpy_to_device(data_dev_dest, data_host_src, bytes) &
      bind(c, name="ferrotran_acc_memcpy_to_device")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev_dest
    type(*), dimension(*) :: data_host_src
    integer(8), value :: bytes
  end subroutine
  subroutine acc_memcpy_to_device_async(data_dev_dest, data_host_src, bytes, async_arg) &
      bind(c, name="ferrotran_acc_memcpy_to_device_async")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev_dest
    type(*), dimension(*) :: data_host_src
    integer(8), value :: bytes
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine acc_memcpy_from_device(data_host_dest, data_dev_src, bytes) &
      bind(c, name="ferrotran_acc_memcpy_from_device")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(*) :: data_host_dest
    type(c_ptr), value :: data_dev_src
    integer(8), value :: bytes
  end subroutine
  subroutine acc_memcpy_from_device_async(data_host_dest, data_dev_src, bytes, async_arg) &
      bind(c, name="ferrotran_acc_memcpy_from_device_async")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(*) :: data_host_dest
    type(c_ptr), value :: data_dev_src
    integer(8), value :: bytes
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine acc_memcpy_device(data_dev_dest, data_dev_src, bytes) &
      bind(c, name="ferrotran_acc_memcpy_device")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev_dest, data_dev_src
    integer(8), value :: bytes
  end subroutine
  subroutine acc_memcpy_device_async(data_dev_dest, data_dev_src, bytes, async_arg) &
      bind(c, name="ferrotran_acc_memcpy_device_async")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev_dest, data_dev_src
    integer(8), value :: bytes
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine acc_memcpy_d2d(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src) &
      bind(c, name="ferrotran_acc_memcpy_d2d")
    type(*), dimension(*) :: data_arg_dest, data_arg_src
    integer(8), value :: bytes
    integer(4), value :: dev_num_dest, dev_num_src
  end subroutine
  subroutine acc_memcpy_d2d_async(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src, async_arg_src) &
      bind(c, name="ferrotran_acc_memcpy_d2d_async")
    type(*), dimension(*) :: data_arg_dest, data_arg_src
    integer(8), value :: bytes
    integer(4), value :: dev_num_dest, dev_num_src, async_arg_src
    !dir$ ignore_tkr (k) async_arg_src
  end subroutine

  ! The compiler turns calls of these into the directives.
  subroutine acc_attach(ptr_addr) bind(c, name="ferrotran_acc_attach")
    type(*), dimension(..) :: ptr_addr
  end subroutine
  subroutine acc_attach_async(ptr_addr, async_arg) bind(c, name="ferrotran_acc_attach_async")
    type(*), dimension(..) :: ptr_addr
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine acc_detach(ptr_addr) bind(c, name="ferrotran_acc_detach")
    type(*), dimension(..) :: ptr_addr
  end subroutine
  subroutine acc_detach_async(ptr_addr, async_arg) bind(c, name="ferrotran_acc_detach_async")
    type(*), dimension(..) :: ptr_addr
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
  subroutine acc_detach_finalize(ptr_addr) bind(c, name="ferrotran_acc_detach_finalize")
    type(*), dimension(..) :: ptr_addr
  end subroutine
  subroutine acc_detach_finalize_async(ptr_addr, async_arg) &
      bind(c, name="ferrotran_acc_detach_finalize_async")
    type(*), dimension(..) :: ptr_addr
    integer(4), value :: async_arg
    !dir$ ignore_tkr (k) async_arg
  end subroutine
end interface
