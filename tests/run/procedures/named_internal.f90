! gfortran lets an internal procedure have a name in C, and real code gives it one.
call outer()
end

subroutine outer()
  if (twice(21) /= 42) error stop
contains
  integer function twice(i) bind(c, name='malloc')
    integer, value :: i
    twice = 2 * i
  end function
end subroutine
