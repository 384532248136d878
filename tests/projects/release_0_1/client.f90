! Compiled now, against the module file and object of release 0.1.0.
module squares
  use library
  implicit none
  type, extends(figure) :: square
    real(wp) :: side = 2
  contains
    procedure :: area
  end type
contains
  real(wp) function area(self)
    class(square), intent(in) :: self
    area = self%side**2
  end function

  integer function successor(n)
    integer, intent(in) :: n
    successor = n + 1
  end function
end module

program client
  use squares
  implicit none
  class(figure), allocatable :: shape, copy
  type(point) :: total
  type(buffer(8)) :: wide
  real(wp) :: values(6) = [1, 2, 3, 4, 5, 6]
  character(40) :: text
  integer :: count
  common /totals/ count

  if (wp /= 8 .or. primes(3) /= 7 .or. title /= 'first release' .or. green /= 5) error stop 1
  total = origin + point() + point(y=5)
  if (total%x /= 2 .or. total%y /= 7) error stop 2
  if (any(scaled([1, 2]) /= [10, 20]) .or. scaled(3.0_wp) /= 1.5_wp) error stop 3
  if (any(weighted(values(::2), weight=2.0_wp) /= [2, 6, 10])) error stop 4
  if (size(samples, 2) /= 3 .or. sum(samples) /= 24 .or. count /= 3) error stop 5
  deallocate (samples)
  if (apply(successor, 4) /= 5 .or. twice(21) /= 42) error stop 6
  if (kind(wide%items) /= 8 .or. any(wide%items /= 9)) error stop 7
  text = '&settings grid(0) = 21 /'
  read (text, nml=settings)
  if (any(grid /= [10, 21, 30])) error stop 8

  allocate (circle :: shape)
  shape%name = 'disc'
  allocate (copy, source=shape)
  if (describe(copy) /= 'disc 3.0') error stop 9
  deallocate (shape, copy)
  if (calls /= 2) error stop 10
  shape = square('tile', 3)
  if (describe(shape) /= 'tile 9.0') error stop 11
end program
