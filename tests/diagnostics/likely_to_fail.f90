! warns: always
program likely_to_fail
  real, allocatable :: a(:), b(:)
  character(20) :: line
  integer :: unit, i
  write (*, '(a)', advance='n') line
  close (unit, status='remove')
  do concurrent (i = 1:10) default(none) shared(a)
    block
      real :: half
      half = b(i) / 2
      a(i) = half
    end block
  end do
end program
