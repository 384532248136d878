module concurrent_library
  implicit none
  type samples
    integer, allocatable :: values(:)
  end type
  integer :: weights(3) = 0, gain = 0
  !$omp threadprivate(gain)
  integer, allocatable :: table(:)
contains
  pure integer function weighted(set, i)
    type(samples), intent(in) :: set
    integer, intent(in) :: i
    weighted = weights(i) * set%values(i)
  end function

  pure integer function looked_up(i)
    integer, intent(in) :: i
    looked_up = table(i)
  end function

  pure integer function amplified(i)
    integer, intent(in) :: i
    amplified = gain * i
  end function

  pure logical function is_on_device()
    use openacc
    is_on_device = acc_on_device(acc_device_not_host)
  end function
end module
