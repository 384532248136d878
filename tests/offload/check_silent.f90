! flags: -fopenmp -fcheck=offload
! devices: sim
! env: FERROTRAN_CHECK=1
! What looks like a mistake and is none: a shared flag, scratch data, and overwriting by the host.
program check_silent
  implicit none
  integer :: a(100), scratch(100), bins(2), flag(1), i
  integer, allocatable :: work(:)
  a = 1
  scratch = 0
  bins = 0
  flag = 0
  allocate (work(100), source=0)
  !$omp target data map(to: a, scratch, work)
  a(7) = 2
  !$omp target update to(a(7:7))
  !$omp target teams distribute parallel do
  do i = 1, 100
    scratch(i) = a(i)
    work(i) = i
    a(i) = 2 * scratch(i)
    flag(1) = 1
    !$omp atomic
    bins(mod(i, 2) + 1) = bins(mod(i, 2) + 1) + 1
  end do
  !$omp target update from(a(1:10))
  if (sum(a(1:10)) /= 22) error stop 1
  !$omp end target data
  scratch = 0
  deallocate (work)
  allocate (work(100), source=0)
  if (sum(scratch) + sum(work) /= 0 .or. any(bins /= 50) .or. flag(1) /= 1) error stop 2
end program
