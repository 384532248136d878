! Calls of CUDA's driver, or of the simulator, as a library in the program would make them.
module cuda_calls
  use iso_c_binding
  implicit none

  interface
    type(c_funptr) function cuda_function(name) bind(c, name='ferrotran_cuda_function')
      import
      character(kind=c_char) :: name(*)
    end function
    integer(c_intptr_t) function stream_of(queue) bind(c, name='acc_get_cuda_stream')
      import
      integer(c_int), value :: queue
    end function
  end interface

  abstract interface
    ! Each of these functions takes at most four integers and addresses.
    integer(c_int) function driver_function(first, second, third, fourth) bind(c)
      import
      integer(c_intptr_t), value :: first, second, third, fourth
    end function
  end interface
contains
  subroutine call_driver(name, arguments)
    character(*), intent(in) :: name
    integer(c_intptr_t), intent(in) :: arguments(:)
    procedure(driver_function), pointer :: function
    integer(c_intptr_t) :: words(4)
    words = reshape(arguments, [4], pad=[0_c_intptr_t])
    call c_f_procpointer(cuda_function(name // c_null_char), function)
    if (function(words(1), words(2), words(3), words(4)) /= 0) error stop name
  end subroutine

  integer function current_device() result(device)
    volatile :: device
    call call_driver('cuCtxGetDevice', [loc(device)])
  end function

  logical function has_context(device)
    integer, intent(in) :: device
    integer, volatile :: flags, is_active
    call call_driver('cuDevicePrimaryCtxGetState', [int(device, 8), loc(flags), loc(is_active)])
    has_context = is_active /= 0
  end function

  ! It returns before the copy is made.
  subroutine start_copy(to, from, count, stream)
    integer :: to(*), from(*)
    integer, intent(in) :: count
    integer(c_intptr_t), intent(in) :: stream
    call call_driver('cuMemcpyDtoDAsync_v2', [loc(to), loc(from), 4_8 * count, stream])
  end subroutine
end module
