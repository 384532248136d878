! Mistakes with coarrays, parameterised types and conditional expressions.
module later_standards
  implicit none
  type matrix(k, n)
    integer, kind :: k
    integer, len :: n
    real(k) :: values(n)
  end type
  type undeclared(n)
  end type
  integer :: shared[2, *], closed[2], plain
  type(matrix(4)) :: lacking
  type(matrix(plain, 2)) :: varying
contains
  subroutine mistakes(flag)
    logical :: flag
    type(matrix(4, *)) :: local
    type(matrix(4, :)), allocatable :: deferred
    real, allocatable :: grid(:)[:]
    plain = shared[1]
    plain = plain[1]
    plain = lcobound(shared, 3)
    allocate (grid(3))
    allocate (deferred)
    plain = (flag ? 1 : 2.0)
    plain = (flag ? 1 : .nil.)
    local%n = 3
  end subroutine
end module
