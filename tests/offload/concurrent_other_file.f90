! flags: -fopenmp -fdo-concurrent=device
! with: concurrent_library.f90
! devices: cpu sim cuda
! The pure procedures of another file's module need no directive.
program concurrent_other_file
  use concurrent_library
  implicit none
  type(samples) :: set
  integer :: r(3), i
  set%values = [1, 2, 3]
  weights = [4, 5, 6]
  table = [7, 8, 9]
  gain = 2
  do concurrent (i = 1:3)
    r(i) = merge(weighted(set, i), 0, is_on_device())
  end do
  if (any(r /= [4, 10, 18])) error stop 1
  do concurrent (i = 1:3)
    r(i) = looked_up(i)
  end do
  if (any(r /= table)) error stop 2
  do concurrent (i = 1:3)
    r(i) = amplified(i)
  end do
  if (any(r /= [2, 4, 6])) error stop 3
end program
