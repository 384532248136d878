module bound_routines
  implicit none
  interface
    integer function by_string(k)
      !$acc routine seq bind("c_named")
      integer, intent(in) :: k
    end function
  end interface
contains
  ! A device could not run this one.
  integer function by_name(k)
    !$acc routine seq bind(for_device)
    integer, intent(in) :: k
    character(8) :: text
    write(text, '(i0)') k
    by_name = len_trim(text)
  end function

  integer function for_device(k)
    !$acc routine seq
    integer, intent(in) :: k
    for_device = -k
  end function
end module

integer function by_string(k)
  integer, intent(in) :: k
  by_string = k
end function

integer function c_named(k) bind(c)
  !$acc routine seq
  integer, intent(in) :: k
  c_named = 10 * k
end function
