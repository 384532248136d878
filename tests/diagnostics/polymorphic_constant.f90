program polymorphic_constant
  type point
    integer :: x
  end type
  class(point), parameter :: origin = point(0)
  print *, origin%x
end program
