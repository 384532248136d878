! flags: -fopenacc -fopenmp
! with: bound_routines.f90
! devices: cpu sim cuda
! `bind`, `declare variant` and a metadirective choose by where the code runs, in routines too.
module versions
  use bound_routines
  implicit none
contains
  integer function both(k)
    !$acc routine seq
    integer, intent(in) :: k
    both = by_name(k) + by_string(k)
  end function

  integer function on_gpu()
    !$omp declare target
    on_gpu = 2
  end function

  integer function anywhere()
    !$omp declare variant(on_gpu) match(device={kind(gpu)})
    anywhere = 1
  end function

  subroutine ask(answers)
    !$omp declare target
    integer, intent(out) :: answers(2)
    integer :: mark
    answers(1) = anywhere()
    mark = 0
    ! Only a device makes the assignment private.
    !$omp begin metadirective when(device={kind(nohost)}: parallel private(mark) num_threads(1))
    mark = 7
    !$omp end metadirective
    answers(2) = mark
  end subroutine
end module

program device_versions
  use versions
  implicit none
  integer, external :: twice
  !$acc routine(twice) seq bind(thrice)
  integer :: a(40), answers(2), i
  !$acc parallel loop copyout(a)
  do i = 1, 40
    a(i) = by_name(i) + 100 * both(i) + 10000 * twice(i)
  end do
  if (any(a /= [(30899 * i, i = 1, 40)])) error stop 1
  if (both(40) /= 42 .or. twice(4) /= 8) error stop 2

  !$omp target map(from: answers)
  call ask(answers)
  !$omp end target
  if (any(answers /= [2, 0])) error stop 3
  call ask(answers)
  if (any(answers /= [1, 7])) error stop 4
end program

integer function twice(k)
  twice = 2 * k
end function

integer function thrice(k)
  thrice = 3 * k
end function
