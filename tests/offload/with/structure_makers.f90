module structure_makers
  implicit none
  type :: triple
    real(8) :: x, y, z
  end type
  type :: record
    integer :: counts(5)
    real(8) :: total
  end type
  type :: maker
  contains
    procedure, nopass :: make => triple_of
  end type

contains

  pure type(triple) function triple_of(x)
    !$acc routine seq
    real(8), value :: x
    triple_of = triple(x, 2 * x, 3 * x)
  end function

  ! On AArch64 the third triple finds too few registers, and the real after it then gets none.
  type(record) function record_of(count, first, second, third, rest)
    !$acc routine seq
    integer, value :: count
    type(triple), value :: first, second, third
    real, value :: rest
    record_of%counts = count
    record_of%total = first%x + second%y + third%z + rest
  end function

  elemental type(triple) function elementwise(x)
    real(8), intent(in) :: x
    elementwise = triple_of(x)
  end function

  type(triple) function in_parallel(x) result(made)
    real(8), intent(in) :: x
    !$omp parallel num_threads(2)
    !$omp single
    made = triple_of(x)
    !$omp end single
    !$omp end parallel
  end function
end module
