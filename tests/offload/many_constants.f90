! flags: -fopenacc
! The compiler numbers the constants of each file, and so of the device's maths library. A kernel
! with many constants of its own must still find the library's tables.
program many_constants
  implicit none
  real :: x(2), expected(2)
  integer :: sums(2), i
  x = [0.3, 0.7]
  expected = atan(x) + acos(x) + exp(x) + log10(x) + sin(x) + erf(x)
  !$acc parallel loop
  do i = 1, 2
    x(i) = atan(x(i)) + acos(x(i)) + exp(x(i)) + log10(x(i)) + sin(x(i)) + erf(x(i))
    sums(i) = 0
    sums(i) = sums(i) + pick([1, 0], i) + pick([2, 0], i) + pick([3, 0], i) + pick([4, 0], i)
    sums(i) = sums(i) + pick([5, 0], i) + pick([6, 0], i) + pick([7, 0], i) + pick([8, 0], i)
    sums(i) = sums(i) + pick([9, 0], i) + pick([10, 0], i) + pick([11, 0], i) + pick([12, 0], i)
    sums(i) = sums(i) + pick([13, 0], i) + pick([14, 0], i) + pick([15, 0], i) + pick([16, 0], i)
    sums(i) = sums(i) + pick([17, 0], i) + pick([18, 0], i) + pick([19, 0], i) + pick([20, 0], i)
    sums(i) = sums(i) + pick([21, 0], i) + pick([22, 0], i) + pick([23, 0], i) + pick([24, 0], i)
    sums(i) = sums(i) + pick([25, 0], i) + pick([26, 0], i) + pick([27, 0], i) + pick([28, 0], i)
    sums(i) = sums(i) + pick([29, 0], i) + pick([30, 0], i) + pick([31, 0], i) + pick([32, 0], i)
    sums(i) = sums(i) + pick([33, 0], i) + pick([34, 0], i) + pick([35, 0], i) + pick([36, 0], i)
    sums(i) = sums(i) + pick([37, 0], i) + pick([38, 0], i) + pick([39, 0], i) + pick([40, 0], i)
  end do
  if (any(abs(x - expected) > 1e-5) .or. any(sums /= [820, 0])) error stop
contains
  integer function pick(pair, i)
    integer, intent(in) :: pair(2), i
    pick = pair(i)
  end function
end program
