! with: vectors.f90
! Generic names, operators and keywords, through a module file.
program generics
  use vectors, factor => scale_by
  implicit none
  type(vector) :: v(3)

  v = vector([9, 9])
  v = [1.0, 2.0, 3.0]
  where ([.true., .false., .true.]) v = 5.0
  v = v + v(2)
  factor = 2
  if ((v(1) .dot. v(2) + v(2)) /= 112 .or. any(v%x(2) /= 0)) stop 1
  if (describe(v) /= 30 .or. describe(2.0) /= -1) stop 2
  if (describe(bonus=4, v=v(1)) /= 5 .or. forwarded() /= 1) stop 3
  if (any(padded([1, 2]) /= [0, 1, 2, 0])) stop 4
contains
  integer function forwarded(bonus)
    integer, intent(in), optional :: bonus
    forwarded = describe(v(1), bonus)
  end function
end program
