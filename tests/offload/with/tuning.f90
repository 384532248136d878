module tuning
  implicit none
  integer :: gain = 2
  integer, allocatable :: table(:)
  !$acc declare create(gain, table)
contains
  integer function amplified(x)
    !$acc routine seq
    integer, intent(in) :: x
    amplified = inner(x)
  contains
    integer function inner(y)
      integer, intent(in) :: y
      inner = gain * y + table(x)
    end function
  end function

  integer function doubled(x)
    !$acc routine seq
    integer, intent(in) :: x
    doubled = 2 * x
  end function

  logical function is_offloaded()
    use openacc
    !$acc routine seq
    is_offloaded = acc_on_device(acc_device_not_host)
  end function
end module
