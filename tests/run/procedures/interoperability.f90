! with: structures.c
module structures
  use iso_c_binding
  implicit none
  type, bind(c) :: large
    real(c_double) :: x(3)
    integer(c_int) :: n
  end type
  type, bind(c) :: mixed
    real(c_double) :: x
    integer(c_int) :: n
  end type
  interface
    type(mixed) function in_c(a, b, c, d, big, e, f, late, y, g) bind(c)
      import
      integer(c_long), value :: a, b, c, d, e, f, g
      type(large), value :: big
      type(mixed), value :: late
      real(c_double), value :: y
    end function
    integer(c_int) function allocate_and_sum(scalar, array) bind(c)
      import
      integer(c_int), allocatable, intent(out) :: scalar
      integer(c_int) :: array(:)
    end function
  end interface
contains
  type(mixed) function in_fortran(n, big, y, small) bind(c)
    integer(c_int), value :: n
    type(large), value :: big
    real(c_double), value :: y
    type(mixed), value :: small
    in_fortran = mixed(sum(big%x) * y + small%x, n + big%n + small%n)
  end function
  integer(c_int) function total(values) bind(c)
    integer(c_int), contiguous, intent(in) :: values(:)
    total = sum(values)
  end function
end module

program interoperability
  use structures
  implicit none
  type(mixed) :: answer
  integer(c_int), allocatable :: scalar
  answer = in_c(1_8, 2_8, 3_8, 4_8, large([1, 2, 3], 100), 5_8, 6_8, mixed(0.25, 1000), 2d0, 7_8)
  if (answer%x /= 12.75 .or. answer%n /= 1129) stop 1
  scalar = 1
  if (allocate_and_sum(scalar, [1, 2, 3, 4, 5]) /= 9) stop 2
  if (scalar /= 42) stop 3
end program
